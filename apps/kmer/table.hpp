// Defines a hash table from k-mers to numbers, spread over the PEs. A k-mer's hash names its PE, where
// handlers insert and find it, as in the Meraculous assembler.
#pragma once

#include <vector>

#include "kmer/kmer.hpp"

namespace kmer {

struct Entry {
  Kmer kmer;
  uint64_t value;

  bool operator<(const Entry& other) const { return kmer < other.kmer; }
};

SCREE_FN inline int owner_of(Kmer kmer, int n_pes) {
  return static_cast<int>((kmer.hash() >> 32) * n_pes >> 32);
}

/// Kernels and handlers reach this PE's part through this. It has open addressing, and never removes a key.
struct TableRef {
  /// Each half has 63 bits of the k-mer under a set top bit, or is 0 while it is free.
  struct Slot {
    uint64_t high, low, value;

    SCREE_FN static Slot for_key(Kmer kmer) {
      return {kTop | kmer.high << 1 | kmer.low >> 63, kTop | kmer.low, 0};
    }
    SCREE_FN Kmer key() const { return {(high & ~kTop) >> 1, high << 63 | (low & ~kTop)}; }
    static constexpr uint64_t kTop = uint64_t{1} << 63;
  };
  struct Census {
    uint64_t keys, refused;
  };

  Slot* slots;
  size_t size;  // It is a power of two.
  Census* census;

  /// A handler may not wait for another to finish writing a key, and there is no 128-bit atomic. So the
  /// halves are claimed one by one: whoever agrees with the first competes for the second, and the loser
  /// moves on.
  SCREE_FN void add(Kmer kmer, uint64_t value) const {
    const Slot key = Slot::for_key(kmer);
    const uint64_t hash = kmer.hash();
    for (size_t probe = 0; probe < size; ++probe) {
      Slot& slot = slots[(hash + probe) & (size - 1)];
      const uint64_t high = scree::atomic_compare_swap(&slot.high, 0, key.high);
      if (high != 0 && high != key.high) continue;
      const uint64_t low = scree::atomic_compare_swap(&slot.low, 0, key.low);
      if (low != 0 && low != key.low) continue;
      if (low == 0) scree::atomic_add(&census->keys, 1);
      scree::atomic_add(&slot.value, value);
      return;
    }
    scree::atomic_add(&census->refused, 1);
  }

  /// Returns null if the k-mer is not there. It may not be called in an epoch that adds.
  SCREE_FN const uint64_t* find(Kmer kmer) const {
    const Slot key = Slot::for_key(kmer);
    const uint64_t hash = kmer.hash();
    for (size_t probe = 0; probe < size; ++probe) {
      const Slot& slot = slots[(hash + probe) & (size - 1)];
      if (slot.high == key.high && slot.low == key.low) return &slot.value;
      if (slot.high == 0) break;
    }
    return nullptr;
  }
};

/// Every call but ref() is collective. The table grows ahead of each addition; should a PE's part fill up all
/// the same, the call throws Failure.
class Table {
 public:
  explicit Table(scree::Runtime& rt);

  /// Adds 1 for the canonical k-mer of each window of `k` bases that has no kNoBase.
  void count(const std::vector<Base>& bases, unsigned k);
  /// Adds entries that belong to this PE.
  void add_own(const std::vector<Entry>& entries);

  /// Returns this PE's entries with at least that value, in no order.
  std::vector<Entry> entries(uint64_t least_value) const;
  /// These return the number of keys, and the sum of their values, on all PEs.
  uint64_t keys() const;
  uint64_t total() const;

  TableRef ref() const { return {slots_.data(), slots_.size(), census_.data()}; }

 private:
  void make_room(uint64_t more_keys);
  void check() const;

  scree::Runtime& rt_;
  scree::Buffer<TableRef::Slot> slots_;
  scree::Buffer<TableRef::Census> census_;
};

}  // namespace kmer
