// These are the textbook algorithms on a whole graph in one process, which --verify compares with.
#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "common/ordering.hpp"
#include "graph/library/build.hpp"

namespace graph {

/// The results are as in algorithms.hpp, for all vertices.
class SerialGraph {
 public:
  /// Collective. The whole graph goes to PE 0, and the other PEs get no vertices.
  SerialGraph(scree::Runtime& rt, const io::GraphFile& file);

  const std::vector<std::uint64_t>& ids() const { return ids_; }
  std::uint64_t arcs() const;

  std::vector<std::uint64_t> bfs(std::size_t source) const;
  std::vector<double> sssp(std::size_t source) const;
  std::vector<double> pagerank(std::uint64_t iterations, double damping) const;
  std::vector<std::uint64_t> components() const;
  std::vector<std::uint64_t> color() const;
  std::vector<std::uint64_t> cdlp(std::uint64_t iterations) const;
  std::vector<std::uint64_t> triangles() const;
  std::vector<double> lcc() const;

 private:
  /// Lists each vertex's neighbours in either direction, without loops.
  std::vector<std::vector<std::size_t>> neighbours() const;
  /// Counts for each vertex the pairs of its neighbours a and b for which `heads[a]` has b.
  std::vector<std::uint64_t> links_among_neighbours(const std::vector<std::vector<std::size_t>>& heads) const;

  std::vector<std::uint64_t> ids_;
  std::vector<std::vector<std::pair<std::size_t, double>>> rows_;  // Each pair is a target and a weight.
};

inline bool agree(uint64_t value, uint64_t expected) { return value == expected; }

/// Reals may differ by the rounding of sums in another order.
inline bool agree(double value, double expected) {
  return value == expected || std::abs(value - expected) <= 1e-9 * std::min(value, expected);
}

/// Collective. Counts the vertices that have another id or value than on PE 0's two lists.
template <class T>
uint64_t count_wrong(scree::Runtime& rt, const Graph& graph, const std::vector<T>& values,
                     const std::vector<uint64_t>& ids, const std::vector<T>& expected) {
  uint64_t right = 0, seen = 0;
  app::merge_pairs_on_first(rt, graph.ids.local_to_host(), values, [&](uint64_t id, T value) {
    if (seen < ids.size() && id == ids[seen] && agree(value, expected[seen])) ++right;
    ++seen;
  });
  return rt.broadcast(std::max<uint64_t>(seen, ids.size()) - right, 0);
}

}  // namespace graph
