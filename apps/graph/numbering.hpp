// Maps a file's ids, which may be any 64-bit values, to vertices, which count from 0 in the same order.
#pragma once

#include "graph/edges.hpp"
#include "graph/graph.hpp"

namespace graph {

class Numbering {
 public:
  /// Collective. Numbers the vertices, and sets `graph.ids` in the graph's layout.
  Numbering(scree::Runtime& rt, const Edges& edges, Graph& graph);

  /// `id` must be an end of one of this PE's edges.
  Vertex operator()(uint64_t id) const {
    return slots_.empty() ? static_cast<Vertex>(id - first_) : slots_[find(id)].vertex;
  }

 private:
  /// This is a hash table with open addressing, which takes a fraction of the time and room of
  /// std::unordered_map.
  struct Slot {
    uint64_t id = 0;
    Vertex vertex = 0;
    bool used = false;
  };

  void number_ids(scree::Runtime& rt, const Edges& edges, Graph& graph);
  size_t find(uint64_t id) const;
  void insert(uint64_t id);

  uint64_t first_ = 0;
  std::vector<Slot> slots_;  // There are none if the ids are a range.
  size_t used_ = 0;
};

}  // namespace graph
