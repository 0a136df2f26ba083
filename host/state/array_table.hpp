// The arrays that are alive on this PE. The host thread changes the table, and any thread may look in it.
#pragma once

#include <array>
#include <atomic>

#include <scree/detail/distribution.hpp>
#include <scree/wire/head.hpp>

namespace scree::detail {

class ArrayTable {
 public:
  struct Entry {
    ArrayView view;
    u32 element_bytes = 0;
    Scalar scalar = Scalar::bytes;
  };

  void add(const Entry& entry) {
    Slot& slot = slots_[slot_of(entry.view.id)];
    slot.entry = entry;
    slot.retired = false;
    slot.id.store(entry.view.id, std::memory_order_release);  // Pairs with find(), which then sees the entry.
  }
  /// An array that is freed during an epoch still receives messages, but this PE may send it no more.
  void retire(u32 id) { slots_[slot_of(id)].retired = true; }
  void remove(u32 id) { slots_[slot_of(id)].id = 0; }

  /// Returns null unless the array can receive messages.
  const Entry* find(u32 id) const {
    const Slot& slot = slots_[slot_of(id)];
    return id != 0 && slot.id.load(std::memory_order_acquire) == id ? &slot.entry : nullptr;
  }
  /// This is for an array that find() has found in the open epoch.
  const Entry& operator[](u32 id) const { return slots_[slot_of(id)].entry; }
  bool may_send_to(u32 id) const { return find(id) != nullptr && !slots_[slot_of(id)].retired; }
  bool is_taken(u32 slot) const { return slots_[slot].id != 0; }

 private:
  struct Slot {
    std::atomic<u32> id = 0;  // It is 0 while the slot is free.
    std::atomic<bool> retired = false;
    Entry entry;
  };

  std::array<Slot, kMaxArrays> slots_;
};

}  // namespace scree::detail
