// These are the algorithms, by the definitions of LDBC Graphalytics. Each is collective, and returns a value
// for each of this PE's vertices.
#pragma once

#include <cmath>
#include <vector>

#include <scree/graph.hpp>

#include "common/kernels.hpp"
#include "common/progress.hpp"

namespace graph {

using namespace scree::graph;
using std::size_t;
using std::uint32_t;
using std::uint64_t;

inline constexpr uint64_t kUnreachedDepth = INT64_MAX;
inline constexpr double kUnreachedDistance = HUGE_VAL;

/// Returns the fewest arcs on a path from `source`.
std::vector<uint64_t> bfs(scree::Runtime& rt, const Graph& graph, Vertex source,
                          const app::Progress& progress);

/// Returns the least weight of a path from `source`. The graph has weights, and none is negative.
std::vector<double> sssp(scree::Runtime& rt, const Graph& graph, Vertex source,
                         const app::Progress& progress);

/// Starts from 1/n, and spreads the rank of vertices without arcs evenly. The graph is reversed.
std::vector<double> pagerank(scree::Runtime& rt, const Graph& graph, uint64_t iterations, double damping,
                             const app::Progress& progress);

// These give the same results with a message for each arc, and none takes a reversed graph.
std::vector<uint64_t> bfs_by_push(scree::Runtime& rt, const Graph& graph, Vertex source,
                                  const app::Progress& progress);
std::vector<double> sssp_by_push(scree::Runtime& rt, const Graph& graph, Vertex source,
                                 const app::Progress& progress);
std::vector<double> pagerank_by_push(scree::Runtime& rt, const Graph& graph, uint64_t iterations,
                                     double damping, const app::Progress& progress);

/// Returns the smallest id in the vertex's weakly connected component.
std::vector<uint64_t> components(scree::Runtime& rt, const Graph& graph, const app::Progress& progress);

// The rest take a graph from make_simple(), which has counted the arcs for cdlp and lcc.

/// Returns the smallest color, from 0, that no neighbour of higher priority has.
std::vector<uint64_t> color(scree::Runtime& rt, const Graph& graph, const app::Progress& progress);

/// Starts each vertex with its id. In an iteration all take the commonest label among their neighbours, and
/// the smallest at a tie.
std::vector<uint64_t> cdlp(scree::Runtime& rt, const Graph& graph, uint64_t iterations,
                           const app::Progress& progress);

/// Returns the number of triangles that the vertex is a corner of.
std::vector<uint64_t> triangles(scree::Runtime& rt, const Graph& graph, const app::Progress& progress);

/// Returns the number of arcs among the vertex's d neighbours over d(d - 1), or 0 if d is below 2.
std::vector<double> lcc(scree::Runtime& rt, const Graph& graph, const app::Progress& progress);

/// High degrees go first, which saves colors. The rest is a shuffle, so that no two vertices tie and chains
/// of waiting vertices are short.
SCREE_FN inline uint64_t color_priority(uint32_t degree, Vertex v) {
  return uint64_t{degree} << 32 | app::shuffle(v, 32);
}

}  // namespace graph
