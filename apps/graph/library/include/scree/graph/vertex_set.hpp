// Defines a PE's own set of any of the graph's vertices, which takes a bit for each.
#pragma once

#include <scree/graph/graph.hpp>

namespace scree::graph {

struct VertexSetRef {
  std::uint32_t* words;

  SCREE_FN bool contains(Vertex v) const { return (peek(words + v / 32) >> v % 32 & 1U) != 0; }

  /// Returns true to one caller only, who is the first to insert the vertex.
  SCREE_FN bool insert(Vertex v) const {
    return !contains(v) && (atomic_or(words + v / 32, 1U << v % 32) >> v % 32 & 1U) == 0;
  }
};

class VertexSet {
 public:
  VertexSet(Runtime& rt, const GraphRef& graph)
      : rt_(rt), words_(rt.buffer<std::uint32_t>((graph.ids.size() + 31) / 32)) {}

  VertexSetRef ref() const { return {words_.data()}; }
  void clear() { words_.fill(0); }

  /// Collective. Each PE's set becomes the union of all.
  void share() {
    std::vector<std::uint32_t> words = words_.to_host();
    rt_.all_reduce(words, Op::bit_or);
    words_.from_host(words);
  }

 private:
  Runtime& rt_;
  Buffer<std::uint32_t> words_;
};

}  // namespace scree::graph
