// Chooses the ids of arrays. An id is a slot and a serial number, and a stale ref is recognised as long as no
// later array has had both.
#pragma once

#include <bitset>

#include <scree/wire/head.hpp>

#include "host/base/types.hpp"

namespace scree::detail {

using Slots = std::bitset<kMaxArrays>;

struct IdHistory {
  u64 serial = 0;
  Slots used;   // These were used in any lap of the serial numbers.
  Slots spent;  // These were used in an earlier lap, and so are avoided.
};

/// The PEs merge these before an array is made.
struct FreeSlots {
  static constexpr u64 kSerials = (u64{1} << Head::kTargetBits) / kMaxArrays - 1;

  IdHistory history;
  Slots taken = {};  // PEs destroy their arrays at different times.

  void merge(const FreeSlots& other) {
    if (other.history.serial > history.serial) history = other.history;
    taken |= other.taken;
  }

  /// Returns 0 if every slot is taken.
  u32 take_id() {
    if (taken.all()) return 0;
    if ((taken | history.spent).all()) history.used = history.spent = {};
    u32 slot = 0;
    while (taken[slot] || history.spent[slot]) ++slot;
    history.used[slot] = true;
    const auto id = static_cast<u32>(1 + history.serial % kSerials) * kMaxArrays + slot;
    if (++history.serial % kSerials == 0) history.spent = history.used;
    return id;
  }
};

}  // namespace scree::detail
