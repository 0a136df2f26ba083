// Cuts the unbranched paths of a de Bruijn graph into segments of about twenty nodes.
#pragma once

#include "kmer/links.hpp"

namespace kmer {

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

/// Says where a segment lies, by what it has seen of the nodes up to its last. Until those include the start of
/// a path, it takes the least of them for the start of a cycle.
struct Place {
  Start start;
  uint64_t steps;   // The segment's last node lies so far from the start.
  uint64_t seen;    // It has seen so many nodes.
  uint64_t behind;  // This segment comes before those, or else it has the start of the path.
};

struct Segment {
  Start mirror;  // If the segment ends a path, the other strand starts here. If not, this is before all starts.
  Bases bases;   // Each node has its last base here, from the last node back.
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
