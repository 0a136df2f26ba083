// The CPU worker's end of a ring.
#pragma once

#include <atomic>

#include <scree/detail/distribution.hpp>
#include <scree/wire/channel.hpp>
#include <scree/wire/record.hpp>

namespace scree::detail {

/// Consecutive messages of a draft.
struct DraftSlice {
  const u64* where;    // indices into `array`, or PEs if that is null
  std::size_t column;  // the distance to each next payload word
  const Distribution* array;
};

class RingWriter {
 public:
  RingWriter(const RailMemory& memory, Ring ring, u64 origin)
      : words_(memory.ring[static_cast<int>(ring)]),
        size_(memory.ring_words),
        head_(&memory.counters->head[static_cast<int>(ring)]),
        tail_(origin),
        seen_head_(origin) {}

  u32 size() const { return size_; }
  u64 tail() const { return tail_; }

  bool has_room(u32 words) {
    if (tail_ + words - seen_head_ <= size_) return true;
    seen_head_ = std::atomic_ref(*head_).load(std::memory_order_acquire);  // pairs with RingReader::release
    return tail_ + words - seen_head_ <= size_;
  }

  /// Only if has_room(record_words(head)).
  void write(Head head, const DraftSlice& messages);

 private:
  u64* words_;
  u32 size_;
  u64* head_;
  u64 tail_, seen_head_;
};

/// Whether `count` words are all the same.
bool all_equal(const u64* words, std::size_t count);

}  // namespace scree::detail
