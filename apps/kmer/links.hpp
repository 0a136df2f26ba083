// Links the nodes of a de Bruijn graph that follow each other with no branch in between.
//
// A k-mer is two nodes: 2i as it is, and 2i + 1 as the other strand has it. An arc leads from a node to each
// one that continues it by a base. Both nodes of a palindrome are the same. Arcs arrive at its first and
// leave from its second, so that a path ends there instead of turning back on itself.
#pragma once

#include "kmer/counts.hpp"

namespace kmer {

/// A node's word has these flags, and above them the node that it follows.
struct Node {
  static constexpr uint64_t kFirstBase = 3, kStartsPath = 4, kEndsPath = 8, kVisited = 16;
  static constexpr unsigned kFlagBits = 8;
};

template <class Kmer>
struct Graph {
  unsigned k;
  scree::Buffer<Kmer> kmers;
  scree::Array<uint64_t> nodes;  // Those of this PE's k-mers are at the start of its share.
};

/// Collective. Returns an array with at least `local_size` elements on this PE. All shares are equal, so
/// finding an element's PE takes no search.
template <class T>
scree::Array<T> padded_array(scree::Runtime& rt, size_t local_size) {
  return rt.array<T>(rt.all_reduce(local_size, scree::Op::max) * rt.n_pes());
}

/// Collective.
template <class Kmer>
Graph<Kmer> link_kmers(scree::Runtime& rt, Counts<Kmer> counts, unsigned k);

}  // namespace kmer
