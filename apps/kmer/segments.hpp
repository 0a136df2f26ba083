// Cuts the unbranched paths of a de Bruijn graph into segments of about twenty nodes.
#pragma once

#include "kmer/links.hpp"

namespace kmer {

/// Picks one number in 2^`rarity`, and those of a rarer sample are among them. The second product breaks up
/// the pattern that the first leaves.
SCREE_FN inline bool is_sampled(uint64_t number, unsigned rarity) {
  const uint64_t mixed = (number + 1) * 0x9e3779b97f4a7c15;
  return rarity < 64 && (mixed ^ mixed >> 32) * 0xbf58476d1ce4e5b9 <= ~uint64_t{0} >> rarity;
}

/// This names a node at which a contig may start. Names are in the order of the contigs: paths before cycles,
/// then by the canonical k-mer, and then by the strand.
struct Start {
  Wide name = 0;

  SCREE_FN static Start at(Wide canonical, bool flipped, bool on_cycle) {
    return {canonical << 1 | Wide{on_cycle ? uint64_t{1} << 63 : 0, flipped ? 1U : 0U}};
  }
  SCREE_FN Wide canonical() const { return name << 1 >> 2; }
  SCREE_FN bool is_flipped() const { return name.low % 2 != 0; }
  SCREE_FN bool is_on_cycle() const { return name.high >> 63 != 0; }
  SCREE_FN bool operator<(const Start& other) const { return name < other.name; }
};

/// Says where a segment lies, by what it has seen of the nodes up to its last. Until those include the start
/// of a path, it takes the least of them for the start of a cycle.
struct Place {
  static constexpr uint64_t kSettled = 0;

  Start start;
  uint64_t steps;   // The segment's last node lies so far from the start.
  uint64_t seen;    // It has seen so many nodes. This is kSettled once it is sure of the start.
  uint64_t behind;  // This segment comes before those. Once a path is settled, this is its first.

  SCREE_FN bool is_settled() const { return seen == kSettled; }
};

struct Segment {
  /// If the segment ends a path, the other strand starts here. If not, no start is less than this.
  Start mirror;
  /// Each node has its last base here, from the last node back.
  Bases bases;
};

/// Both have an element for each of this PE's segments, and `places` may have more.
struct Segments {
  scree::Buffer<Segment> segments;
  scree::Array<Place> places;
};

/// Collective. Each segment has seen its own nodes.
template <class Kmer>
Segments cut_into_segments(scree::Runtime& rt, Graph<Kmer> graph);

}  // namespace kmer
