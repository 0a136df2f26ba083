// Writes a value for each vertex.
#pragma once

#include <charconv>
#include <cmath>
#include <iomanip>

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

/// A name is quoted as in CSV if it has a blank, a line break or a quote.
inline std::string spelt(const std::string& name) {
  if (name.find_first_of(" \t\n\"") == std::string::npos) return name;
  return app::text(std::quoted(name, '"', '"'));
}

/// Collective. Writes Graphalytics' format: "id value" a line, by ascending id. `T` is uint64_t or double,
/// and `values` are those of this PE's vertices. If they `are_ids`, they are written as names like the
/// others.
template <class T>
void write_values(scree::Runtime& rt, const Graph& graph, const std::vector<T>& values,
                  io::OutputFile& output, bool are_ids = false) {
  if (!graph.named) {
    app::merge_pairs_on_first(rt, graph.ids.local_to_host(), values,
                              [&](uint64_t id, T value) { output.write_pair(spelt(id), spelt(value)); });
    return output.commit();
  }
  // PE 0 asks for the names of a few lines at a time.
  constexpr size_t kBatch = 4096;
  const GraphRef ref = graph.ref();
  for (size_t first = 0, j = 0; first < graph.vertices(); first += kBatch) {
    const size_t start = j;
    std::vector<Vertex> vertices;
    for (; j < values.size() && ref.vertex(j) < first + kBatch; ++j) vertices.push_back(ref.vertex(j));
    vertices = app::gather_on_first(rt, vertices);
    const std::vector<T> batch = app::gather_on_first(rt, std::span(values).subspan(start, j - start));
    const std::vector<std::string> names = names_of(rt, graph, vertices),
                                   labels = are_ids
                                                ? names_of(rt, graph,
                                                           std::vector<Vertex>(batch.begin(), batch.end()))
                                                : std::vector<std::string>();
    std::vector<size_t> order(vertices.size());
    for (size_t i = 0; i < order.size(); ++i) order[vertices[i] - first] = i;
    for (const size_t i : order)
      output.write_pair(spelt(names[i]), are_ids ? spelt(labels[i]) : spelt(batch[i]));
  }
  output.commit();
}

}  // namespace graph
