// Defines the hash table in which a PE counts one part of its k-mers after another. Unlike a scree::Map it
// takes no messages, and so can be small enough to stay in the cache.
#pragma once

#include "kmer/counts.hpp"

namespace kmer {

/// A slot holds a code for its k-mer, in which no word is 0, so that threads can claim the words one by one.
/// A canonical k-mer is never all T, and a Wide has a bit to spare for each word.
SCREE_FN inline uint64_t encoded(uint64_t kmer) { return ~kmer; }
SCREE_FN inline uint64_t decoded(uint64_t code) { return ~code; }
SCREE_FN inline Wide encoded(Wide kmer) { return ~(kmer << 1); }
SCREE_FN inline Wide decoded(Wide code) { return ~code >> 1; }

/// Returns whether the slot has this code, which it is given if it is free.
SCREE_FN inline bool claims(uint64_t& slot, uint64_t code) {
  const uint64_t old = scree::atomic_compare_swap(&slot, 0, code);
  return old == 0 || old == code;
}
SCREE_FN inline bool claims(Wide& slot, Wide code) {
  return claims(slot.low, code.low) && claims(slot.high, code.high);
}

SCREE_FN inline uint64_t hash_of(uint64_t kmer) { return kmer * 0x9e3779b97f4a7c15; }
SCREE_FN inline uint64_t hash_of(Wide kmer) { return hash_of(kmer.low + kmer.high * 0xbf58476d1ce4e5b9); }

template <class Kmer>
struct Table {
  static constexpr size_t kMostProbes = 256;

  Entry<Kmer>* slots;
  size_t homes;    // A search starts in one of so many slots. There are kMostProbes more, so it never wraps.
  uint32_t* full;  // This is set if a k-mer has found no room.

  SCREE_FN size_t size() const { return homes + kMostProbes; }

  SCREE_FN void add(Kmer kmer, uint64_t count) const {
    Entry<Kmer>* slot = slots + ((hash_of(kmer) >> 32) * homes >> 32);
    for (const Entry<Kmer>* end = slot + kMostProbes; slot != end; ++slot) {
      if (!claims(slot->kmer, encoded(kmer))) continue;
      scree::atomic_add(&slot->count, count);
      return;
    }
    if (scree::atomic_load(full) == 0) scree::atomic_store(full, 1);
  }
};

template <class Kmer>
struct ClearSlot {
  Entry<Kmer>* slots;

  SCREE_FN void operator()(size_t i) const { slots[i] = {}; }
};

/// This is the Source of a Selection of a table's entries.
template <class Kmer>
struct FrequentEntries {
  const Entry<Kmer>* slots;
  uint64_t least_count;  // It is at least 1, which no free slot has.

  SCREE_FN bool wants(size_t i) const { return slots[i].count >= least_count; }
  SCREE_FN Entry<Kmer> item(size_t i) const { return {decoded(slots[i].kmer), slots[i].count}; }
};

}  // namespace kmer
