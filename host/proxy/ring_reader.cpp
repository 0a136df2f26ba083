#include "host/proxy/ring_reader.hpp"

#include <algorithm>

namespace scree::detail {

RingReader::RingReader(const RailMemory& memory, Ring ring, u64 origin)
    : words_(memory.ring[static_cast<int>(ring)]),
      size_(memory.ring_words),
      head_(memory.counters->head[static_cast<int>(ring)]),
      position_(origin),
      joined_(kMaxRecordWords) {
  for (u64 k = 0; k < size_; ++k) words_[(origin + k) & (size_ - 1)] = lap_at(origin + k, size_) ^ kLapBit;
  head_.store(origin, std::memory_order_relaxed);
}

std::optional<Record> RingReader::front() {
  if (empty()) return std::nullopt;
  const u32 start = position_ & (size_ - 1);
  const Head head = Record(words_ + start).head();
  const u32 length = record_words(head);
  if (length > std::min(kMaxRecordWords, size_))
    throw Error("a ring is corrupt; a kernel may have written over it");

  if (!head.has(Head::kWhole)) {
    u64 stale = 0;
    for (u64 at = position_ + 1; at != position_ + length; ++at) stale |= load(at) ^ lap_at(at, size_);
    if ((stale & kLapBit) != 0) return std::nullopt;
  }

  const u32 to_end = size_ - start;
  if (length <= to_end) return Record(words_ + start);
  std::copy_n(words_, length - to_end, std::copy_n(words_ + start, to_end, joined_.begin()));
  return Record(joined_.data());
}

}  // namespace scree::detail
