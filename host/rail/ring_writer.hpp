// This is the CPU worker's end of a ring. It writes records for the proxy's RingReader.
#pragma once

#include <algorithm>
#include <atomic>
#include <vector>

#include <scree/wire/shared_memory.hpp>

#include "host/protocol/record.hpp"

namespace scree::detail {

class RingWriter {
 public:
  RingWriter(const RailMemory& memory, Ring ring, u64 counter_start)
      : sectors_(memory.ring[static_cast<int>(ring)]),
        size_(memory.ring_sectors),
        head_(&memory.counters->head[static_cast<int>(ring)]),
        tail_(counter_start),
        seen_head_(counter_start),
        uncut_(longest_record()) {}

  /// Returns a length in sectors, which is the unit of all lengths and positions here.
  u32 longest_record() const { return std::min(kMaxRecordSectors, size_ / 2); }
  u64 tail() const { return tail_; }

  bool has_room(u32 sectors) {
    if (tail_ + sectors - seen_head_ <= size_) return true;
    // Pairs with RingReader::release.
    seen_head_ = widened(std::atomic_ref(*head_).load(std::memory_order_acquire), tail_);
    return tail_ + sectors - seen_head_ <= size_;
  }

  /// Writes a record for which there is room. The arguments are as for fill_record.
  template <class Messages>
  void write(Head head, Addressing addressing, u64 uniform_payload, const Messages& messages) {
    write(head, addressing,
          [&](Sector* record) { fill_record(record, head, addressing, uniform_payload, messages); });
  }

  /// `fill(record)` writes all of the record but its head.
  template <class Fill>
  void write(Head head, Addressing addressing, Fill fill) {
    const u32 length = RecordShape(head, addressing).sectors(), at = tail_ & (size_ - 1), to_end = size_ - at;
    Sector* start = sectors_ + at;
    // A record that wraps is made whole and then cut, which keeps the wrap out of the loops.
    fill(length <= to_end ? start : uncut_.data());
    if (length > to_end) [[unlikely]] {
      // The first sector is copied without its head, which is stored last.
      std::copy_n(uncut_[0].words + 1, std::size(start->words) - 1, start->words + 1);
      for (u32 k = 1; k < to_end; ++k) start[k] = uncut_[k];
      std::copy(uncut_.begin() + to_end, uncut_.begin() + length, sectors_);
    }
    tail_ += length;
    // The reader looks here next. In a full ring an older record's head lies here, which the reader blanks.
    if (tail_ - seen_head_ != size_) sectors_[tail_ & (size_ - 1)].words[kHeadWord] = kBlankWord;
    // Pairs with the acquire in RingReader::load: whoever sees this head sees the whole record.
    std::atomic_ref(start->words[kHeadWord]).store(head.with(Head::kWhole).bits(), std::memory_order_release);
  }

  /// Writes a record with no messages, which takes one sector.
  void write_marker(Head marker) { write(marker, Addressing::to_one(marker, 0), 0, NoMessages{}); }

 private:
  struct NoMessages {
    static u64 address(std::size_t /*j*/) { return 0; }
    static u64 word(std::size_t /*j*/, std::size_t /*k*/) { return 0; }
  };

  Sector* sectors_;
  u32 size_;
  u32* head_;
  u64 tail_, seen_head_;
  std::vector<Sector> uncut_;
};

}  // namespace scree::detail
