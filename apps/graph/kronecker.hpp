// Generates graphs with skewed degrees, as Graph500 does.
#pragma once

#include "io/graph_file.hpp"

namespace graph {

struct Kronecker {
  static constexpr unsigned kMaxScale = 31;

  unsigned scale = 0;  // The vertices are 0 to 2^scale - 1, and 0 is an edge's likeliest end.
  std::uint64_t edge_factor = 16, seed = 1;

  std::uint64_t size() const { return edge_factor << scale; }
  /// Returns edge `i` of the whole graph, with a weight in [0, 1). It depends on no other edge.
  io::Edge edge(std::uint64_t i) const;
  /// Returns a PE's part of the edges, which are undirected.
  io::GraphFile share(int pe, int n_pes, bool with_weights) const;
};

}  // namespace graph
