// The proxy's end of a ring.
#pragma once

#include <atomic>
#include <optional>

#include <scree/wire/shared_memory.hpp>

#include "host/base/types.hpp"
#include "host/protocol/record.hpp"

namespace scree::detail {

class RingReader {
 public:
  /// It also prepares the ring, so that it reads as empty from `counter_start` on.
  RingReader(const RailMemory& memory, Ring ring, u64 counter_start);

  /// Returns the oldest record, once all of it has arrived. It stays valid until pop().
  std::optional<Record> front();
  /// Blanks the record that front() gave, and moves past it.
  void pop(const Record& record);

  /// Gives the sectors that were read back to the producers.
  void release() {
    if (std::exchange(released_, position_) == position_) return;
    // Pairs with the producers' acquire (refresh on the GPU): the sectors are read and blanked.
    head_.store(static_cast<u32>(position_), std::memory_order_release);
  }

  /// This counts sectors.
  u64 position() const { return position_; }
  /// Says whether no record has been begun. That is conclusive only after the producers have ended.
  bool empty() const { return load(position_, kHeadWord) == kBlankWord; }
  /// Says whether another record like the last that front() saw would not fit.
  bool full() const { return !empty() && load(position_ - last_sectors_, kHeadWord) != kBlankWord; }

 private:
  u64 load(u64 position, HeaderWord word) const {
    // Pairs with the release of a whole record's head. A GPU's words vouch for themselves by not being blank.
    return std::atomic_ref(sectors_[position & (size_ - 1)].words[word]).load(std::memory_order_acquire);
  }

  Sector* sectors_;
  u32 size_, last_sectors_ = 1;
  std::atomic_ref<u32> head_;
  u64 position_, released_;
  std::vector<Sector> joined_;  // A record that wraps is copied here.
};

}  // namespace scree::detail
