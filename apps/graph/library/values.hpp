// Writes a value for each vertex.
#pragma once

#include <charconv>
#include <cmath>

#include "common/ordering.hpp"
#include "graph/library/build.hpp"
#include "io/output_file.hpp"

namespace graph {

inline std::string spelt(uint64_t value) { return std::to_string(value); }

inline std::string spelt(double value) {
  if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";
  char text[32];
  return {text, std::to_chars(text, std::end(text), value, std::chars_format::scientific, 15).ptr};
}

/// Collective. Writes Graphalytics' format: "id value" a line, by ascending id. `T` is uint64_t or double,
/// and `values` are those of this PE's vertices.
template <class T>
void write_values(scree::Runtime& rt, const Graph& graph, const std::vector<T>& values,
                  io::OutputFile& output) {
  app::merge_pairs_on_first(rt, graph.ids.local_to_host(), values,
                            [&](uint64_t id, T value) { output.write_pair(spelt(id), spelt(value)); });
  output.commit();
}

}  // namespace graph
