// Finds the unbranched paths of a de Bruijn graph.
//
// K-mer number i, in the order of the alphabet, is two nodes: 2i as it is, and 2i + 1 as the other strand has
// it. An arc leads from a node to each one that continues it by a base.
#pragma once

#include "common/progress.hpp"
#include "kmer/counts.hpp"

namespace kmer {

/// Says where a node lies on its path. A cycle starts at its smallest node.
struct Place {
  static constexpr uint64_t kOnCycle = uint64_t{1} << 63;

  uint64_t start;   // It is a node, with kOnCycle if that has a predecessor.
  uint64_t steps;   // The node lies so far from the start.
  uint64_t behind;  // This node comes before all those that were looked at.
};

/// Collective. `kmers` has all k-mers in order, in the cyclic layout, and `numbers` their indices in it.
/// Returns the places of nodes 2i and 2i + 1 for each of this PE's elements i.
std::vector<Place> find_places(scree::Runtime& rt, const scree::Array<Kmer>& kmers, const KmerMap& numbers,
                               unsigned k, const app::Progress& progress);

}  // namespace kmer
