// These are the algorithms, by the definitions of LDBC Graphalytics. Each is collective, and returns a value
// for each of this PE's vertices.
#pragma once

#include <cmath>
#include <vector>

#include "common/kernels.hpp"
#include "common/progress.hpp"
#include "graph/graph.hpp"

namespace graph {

inline constexpr uint64_t kUnreachedDepth = INT64_MAX;
inline constexpr double kUnreachedDistance = HUGE_VAL;

/// Returns the fewest arcs on a path from `source`.
std::vector<uint64_t> bfs(scree::Runtime& rt, const Graph& graph, Vertex source,
                          const app::Progress& progress);

/// Returns the least weight of a path from `source`. The graph has weights, and none is negative.
std::vector<double> sssp(scree::Runtime& rt, const Graph& graph, Vertex source,
                         const app::Progress& progress);

/// Starts from 1/n, and spreads the rank of vertices without arcs evenly.
std::vector<double> pagerank(scree::Runtime& rt, const Graph& graph, uint64_t iterations, double damping,
                             const app::Progress& progress);

/// Returns the smallest id in the vertex's weakly connected component.
std::vector<uint64_t> components(scree::Runtime& rt, const Graph& graph, const app::Progress& progress);

/// Returns the smallest color, from 0, that no neighbour of higher priority has. The graph is undirected and
/// has no loops.
std::vector<uint64_t> color(scree::Runtime& rt, const Graph& graph, const app::Progress& progress);

/// High degrees go first, which saves colors. The rest is a shuffle, so that no two vertices tie and chains
/// of waiting vertices are short.
SCREE_FN inline uint64_t color_priority(uint32_t degree, Vertex v) {
  return uint64_t{degree} << 32 | app::shuffle(v, 32);
}

}  // namespace graph
