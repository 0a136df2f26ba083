// GPU threads apply messages for maps and bags with this. A kernel cannot allocate, so what finds no room is
// handed to the proxy, which keeps it in host memory until the epoch ends.
#pragma once

#include <scree/detail/table.hpp>

#ifdef __CUDA_ARCH__

namespace scree::detail {

/// Applies one message. The same code serves all types, keeps its state on the stack, and has a call for each
/// step. So a kernel needs no more registers for being able to apply these messages.
class ContainerAccess {
 public:
  __device__ void prepare(Table* table, Opcode op, const u64* payload) {
    table_ = table, op_ = op, payload_ = payload;
  }

  // These three return false if the message is for the host to apply.

  SCREE_SLOW_PATH bool push() const {
    Table& bag = table();
    const Team team = Team::active().matching(address_from(table_));
    const u64 number = team.from_leader(team.leads() ? take(&bag.size, team.size()) : 0) + team.rank();
    if (number >= bag.capacity) return false;
    const u32 bytes = bag.shape.bytes;
    u8* to = in_global_memory(bag.segments[0] + number * bytes);
    SCREE_ROLLED
    for (u32 k = 0; k < words_for(bytes); ++k) store_word(to, bytes, k, payload_[k]);
    return true;
  }

  __device__ __forceinline__ bool update() {
    while (!search()) {
      const Claim claim = claim_slot();
      if (claim != Claim::overtaken) return claim == Claim::held && insert();
    }
    update_value();
    return true;
  }

  /// Afterwards value() has the answer.
  __device__ __forceinline__ bool look_up() { return search() || !is_full(); }

  /// Returns word `k` of the key's value, or of the one that stands for a missing key.
  __device__ u64 value(u32 k) const {
    const EntryShape& shape = table().shape;
    if (found_.entry == nullptr) return payload_[shape.key_words() + 1 + k];
    return load_relaxed(reinterpret_cast<const u64*>(found_.entry + shape.value_offset) + k);
  }
  __device__ Table& table() const { return *in_global_memory(table_); }

 private:
  enum class Claim : u32 { held, full, overtaken };

  __device__ KeyAt key() const { return {payload_, table().shape.key_words()}; }
  __device__ bool is_full() const { return load_relaxed(&table().size) >= table().capacity; }

  __device__ __forceinline__ bool search() {
    begin_search();
    while (next_candidate() && !has_key()) {
    }
    return found_.entry != nullptr;
  }

  SCREE_SLOW_PATH void begin_search() {
    hash_ = hash_of_key(key());
    found_.slot = table().first_slot(hash_);
  }

  SCREE_SLOW_PATH bool next_candidate() {
    found_ = table().candidate(found_.slot, hash_);
    return found_.entry != nullptr;
  }

  /// Moves on to the next slot if the candidate has another key.
  SCREE_SLOW_PATH bool has_key() {
    if (Table::has_key(found_.entry, key())) return true;
    found_.slot = table().next_slot(found_.slot);
    return false;
  }

  /// Tries to take the free slot at which the search has ended.
  ///
  /// A key must not end up both here and on the host. So a thread draws its entry's number only while it
  /// holds the slot, and nobody searches past a slot that is held. Once one thread has found the map full at
  /// a key's slot, no other can still get a number for that key.
  SCREE_SLOW_PATH Claim claim_slot() const {
    if (is_full()) {
      fence_device();  // Pairs with the next fence: the slot of whoever got a number no longer looks free.
      return load_relaxed(found_.slot) == 0 ? Claim::full : Claim::overtaken;
    }
    if (atomicCAS(found_.slot, 0U, Table::kBusy) != 0) return Claim::overtaken;
    fence_device();  // Pairs with the fence above, and with that of a thread that gave the slot back.
    return Claim::held;
  }

  /// Fills the slot that this thread holds, or gives it back if the map is full. It waits for nothing.
  SCREE_SLOW_PATH bool insert() const {
    Table& map = table();
    const u64 number = take(&map.size, 1);
    const u32 filled = number < map.capacity ? map.slot_for(hash_, number) : 0;
    if (filled != 0) {
      const u32 key_words = map.shape.key_words(), skipped = map.shape.value_offset / 8 - key_words;
      auto* entry = reinterpret_cast<u64*>(map.entry(number));
      SCREE_ROLLED
      for (u32 k = 0, words = key_words + words_for(map.shape.value_bytes); k < words; ++k)
        store_relaxed(entry + (k < key_words ? k : k + skipped), payload_[k]);
    }
    fence_device();  // Pairs with the fences in Table::candidate and claim_slot.
    store_relaxed(found_.slot, filled);
    return filled != 0;
  }

  SCREE_SLOW_PATH void update_value() const {
    const EntryShape& shape = table().shape;
    u8* value = in_global_memory(found_.entry + shape.value_offset);
    const u64* operand = payload_ + shape.key_words();
    if (op_ != Opcode::map_put) return update_number(on_element(op_), shape.scalar, value, *operand);
    SCREE_ROLLED
    for (u32 k = 0, bytes = shape.value_bytes; k < words_for(bytes); ++k)
      store_word(value, bytes, k, operand[k]);
  }

  Table* table_;
  const u64* payload_;
  u64 hash_;
  Table::Found found_;
  Opcode op_;
};

}  // namespace scree::detail

#endif
