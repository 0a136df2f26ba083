#include "host/rail/ring_reader.hpp"

#include <algorithm>

namespace scree::detail {
namespace {

/// Half a sector, which is the vector that every processor has.
using Units [[gnu::vector_size(16), gnu::may_alias]] = u32;
constexpr Units kBlankUnits = {kBlank, kBlank, kBlank, kBlank};

u32 count_blanks(const Sector* sectors, std::size_t count) {
  const auto* units = reinterpret_cast<const Units*>(sectors);
  Units sums{};
  for (std::size_t k = 0; k < 2 * count; k += 2) {
    sums -= units[k] == kBlankUnits;  // A comparison that holds gives -1.
    sums -= units[k + 1] == kBlankUnits;
  }
  return sums[0] + sums[1] + sums[2] + sums[3];
}

void make_blank(Sector* sectors, std::size_t count) {
  auto* units = reinterpret_cast<Units*>(sectors);
#pragma GCC unroll 2
  for (std::size_t k = 0; k < 2 * count; k += 2) units[k] = units[k + 1] = kBlankUnits;
}

}  // namespace

RingReader::RingReader(const RailMemory& memory, Ring ring, u64 counter_start)
    : sectors_(memory.ring[static_cast<int>(ring)]),
      size_(memory.ring_sectors),
      head_(memory.counters->head[static_cast<int>(ring)]),
      position_(counter_start),
      released_(counter_start),
      joined_(std::min(kMaxRecordSectors, size_)) {
  make_blank(sectors_, size_);
  head_.store(static_cast<u32>(counter_start), std::memory_order_relaxed);
}

std::optional<Record> RingReader::front() {
  if (empty() || load(position_, kAddressingWord) == kBlankWord) return std::nullopt;
  const u32 start = position_ & (size_ - 1), to_end = size_ - start;
  Record record(sectors_ + start);
  const u32 length = last_sectors_ = record.sectors();
  if (length > joined_.size()) throw Error("a ring is corrupt; a kernel may have written over it");

  if (length > to_end) [[unlikely]] {
    std::copy_n(sectors_, length - to_end, std::copy_n(sectors_ + start, to_end, joined_.begin()));
    record = Record(joined_.data());
  }
  if (!record.head().has(Head::kWhole)) {
    if (count_blanks(record.start(), length) != record.addressing().blanks()) return std::nullopt;
    // Each unit changes only once, so a later load of it gives what the count saw. The processor keeps loads
    // of one address in order, and this fence makes the compiler do so.
    std::atomic_signal_fence(std::memory_order_acquire);
  }
  return record;
}

void RingReader::pop(const Record& record) {
  const u32 start = position_ & (size_ - 1), before_end = std::min(record.sectors(), size_ - start);
  if (record.head().has(Head::kWhole)) {
    sectors_[start].words[kHeadWord] = kBlankWord;
  } else {
    make_blank(sectors_ + start, before_end);
    make_blank(sectors_, record.sectors() - before_end);
  }
  position_ += record.sectors();
}

}  // namespace scree::detail
