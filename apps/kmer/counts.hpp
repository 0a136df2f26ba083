// Counts k-mers in a map, in which a k-mer's hash names its PE, as in the Meraculous assembler.
#pragma once

#include <vector>

#include "kmer/kmer.hpp"

namespace kmer {

/// A k-mer's value is its count, or later its place in the alphabet.
using KmerMap = scree::Map<Kmer, uint64_t>;
using Entry = KmerMap::value_type;

inline bool operator<(const Entry& a, const Entry& b) { return a.key < b.key; }

/// Collective. Adds 1 for the canonical k-mer of each window of `k` bases that has no kNoBase.
void count_kmers(scree::Runtime& rt, KmerMap& counts, const std::vector<Base>& bases, unsigned k);

/// Collective. Returns a map of the entries that the PEs give.
KmerMap map_of(scree::Runtime& rt, const std::vector<Entry>& entries);

}  // namespace kmer
