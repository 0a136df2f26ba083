// Writes an algorithm's value for each vertex, and compares it with a serial run's. `T` is uint64_t or
// double, and `values` are those of this PE's vertices.
#pragma once

#include <cmath>

#include "common/ordering.hpp"
#include "graph/graph.hpp"
#include "io/output_file.hpp"

namespace graph {

inline std::string spelt(uint64_t value) { return std::to_string(value); }

inline std::string spelt(double value) {
  if (std::isinf(value)) return "Infinity";
  char text[32];
  return {text, std::to_chars(text, std::end(text), value, std::chars_format::scientific, 15).ptr};
}

inline bool agree(uint64_t value, uint64_t expected) { return value == expected; }

/// Reals may differ by the rounding of sums in another order.
inline bool agree(double value, double expected) {
  return value == expected || std::abs(value - expected) <= 1e-9 * std::min(value, expected);
}

/// Collective. Writes Graphalytics' format: "id value" a line, by ascending id.
template <class T>
void write_values(scree::Runtime& rt, const Graph& graph, const std::vector<T>& values,
                  io::OutputFile& output) {
  app::merge_pairs_on_first(rt, graph.ids.local_to_host(), values,
                            [&](uint64_t id, T value) { output.write_pair(spelt(id), spelt(value)); });
  output.commit();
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
