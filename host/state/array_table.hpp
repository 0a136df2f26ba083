// The arrays and containers that are alive on this PE. The host thread changes the table, and any thread may
// look in it.
#pragma once

#include <array>
#include <atomic>

#include <scree/detail/distribution.hpp>
#include <scree/wire/head.hpp>

namespace scree::detail {

class Store;

class ArrayTable {
 public:
  /// A container's view has only its id, and its Table in place of elements.
  struct Entry {
    ArrayView view;
    u32 element_bytes = 0;
    Scalar scalar = Scalar::bytes;
    Store* store = nullptr;  // Only a container has one.
  };

  void add(const Entry& entry) {
    const u32 id = entry.view.id;
    entries_[slot_of(id)] = entry;
    retired_[slot_of(id)] = false;
    id_in(slot_of(id)).store(id, std::memory_order_release);  // Pairs with find(), which then sees the entry.
  }
  /// An array that is freed during an epoch still receives messages, but this PE may send it no more.
  void retire(u32 id) { retired_[slot_of(id)] = true; }
  void remove(u32 id) { id_in(slot_of(id)) = 0; }

  /// Returns null unless the array can receive messages.
  const Entry* find(u32 id) const {
    return id != 0 && id_in(slot_of(id)).load(std::memory_order_acquire) == id ? &(*this)[id] : nullptr;
  }
  /// This is for an array that find() has found in the open epoch.
  const Entry& operator[](u32 id) const { return entries_[slot_of(id)]; }
  bool may_send_to(u32 id) const { return find(id) != nullptr && !retired_[slot_of(id)]; }
  bool is_taken(u32 slot) const { return id_in(slot) != 0; }
  /// Code in the public headers reads these, which are by slot, to tell a stale ref.
  const u32* ids() const { return ids_.data(); }

 private:
  std::atomic_ref<u32> id_in(u32 slot) const { return std::atomic_ref(ids_[slot]); }

  mutable std::array<u32, kMaxArrays> ids_{};  // A free slot has 0.
  std::array<std::atomic<bool>, kMaxArrays> retired_{};
  std::array<Entry, kMaxArrays> entries_;
};

}  // namespace scree::detail
