// Finds where each segment lies in its contig.
#pragma once

#include <vector>

#include "kmer/segments.hpp"

namespace kmer {

/// This is a segment in its contig. A cycle may start in the middle of one.
struct Piece {
  Start start;
  uint64_t steps;  // The segment's last node lies so far from the start.
  Bases bases;

  bool operator<(const Piece& other) const {
    return start.name == other.start.name ? steps < other.steps : start < other.start;
  }
};

/// Collective. Each path is there twice, once for each strand. Returns this PE's pieces of the one with the
/// smaller start, in no order.
std::vector<Piece> place_segments(scree::Runtime& rt, const Segments& cut);

}  // namespace kmer
