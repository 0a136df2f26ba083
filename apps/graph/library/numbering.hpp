// Maps a file's ids, which may be any 64-bit values, to vertices, which count from 0 in the same order.
//
// Ids that fill a range need no table. Those that lie close together are ranked in a bitmap that every PE
// has. Any others are ranked by a sample sort, and a PE keeps those of its own edges in a hash table.
#pragma once

#include <bit>

#include "graph/library/build.hpp"

namespace graph {

class Numbering {
 public:
  /// Collective. Numbers the vertices, and sets `graph.ids` in the graph's layout.
  Numbering(scree::Runtime& rt, const io::GraphFile& file, Graph& graph);

  /// `id` must be an end of one of this PE's edges.
  Vertex operator()(uint64_t id) const {
    if (!slots_.empty()) return slots_[find(id)].vertex;
    const uint64_t place = id - first_;
    if (words_.empty()) return static_cast<Vertex>(place);
    return before_[place / 64] + std::popcount(words_[place / 64] & ((uint64_t{1} << place % 64) - 1));
  }

 private:
  /// This is a hash table with open addressing, which takes a fraction of the time and room of
  /// std::unordered_map.
  struct Slot {
    uint64_t id = 0;
    Vertex vertex = 0;
    bool used = false;
  };

  void number_range(scree::Runtime& rt, uint64_t count, Graph& graph) const;
  void number_close_ids(scree::Runtime& rt, const io::GraphFile& file, uint64_t range, Graph& graph);
  void number_any_ids(scree::Runtime& rt, const io::GraphFile& file, Graph& graph);
  size_t find(uint64_t id) const;
  void insert(uint64_t id);

  uint64_t first_ = 0;
  std::vector<uint64_t> words_;  // They have a bit for each id from `first_` on.
  std::vector<Vertex> before_;   // The earlier words have so many vertices.
  std::vector<Slot> slots_;
  size_t used_ = 0;
};

}  // namespace graph
