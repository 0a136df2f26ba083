// These are the textbook algorithms on a whole graph in one process, which --verify compares with.
#pragma once

#include <cstdint>
#include <vector>

#include "graph/edges.hpp"

namespace graph {

/// The results are as in algorithms.hpp, for all vertices.
class SerialGraph {
 public:
  /// Collective. The whole graph goes to PE 0, and the other PEs get no vertices.
  SerialGraph(scree::Runtime& rt, const Edges& edges);

  const std::vector<std::uint64_t>& ids() const { return ids_; }
  std::uint64_t arcs() const;

  std::vector<std::uint64_t> bfs(std::size_t source) const;
  std::vector<double> sssp(std::size_t source) const;
  std::vector<double> pagerank(std::uint64_t iterations, double damping) const;
  std::vector<std::uint64_t> components() const;
  std::vector<std::uint64_t> color() const;

 private:
  /// Lists each vertex's neighbours in either direction, without loops.
  std::vector<std::vector<std::size_t>> neighbours() const;

  std::vector<std::uint64_t> ids_;
  std::vector<std::vector<std::pair<std::size_t, double>>> rows_;  // Each pair is a target and a weight.
};

}  // namespace graph
