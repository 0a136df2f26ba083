// Defines a graph as it arrives, from a file or a generator.
#pragma once

#include <functional>

#include "io/graph_file.hpp"

namespace graph {

/// Holds this PE's share of a list of edges, which may repeat. A generator makes them as they are asked for.
struct Edges {
  std::size_t size = 0;
  std::function<io::Edge(std::size_t)> at;
  io::VertexSet vertices;
  bool undirected = false;
};

}  // namespace graph
