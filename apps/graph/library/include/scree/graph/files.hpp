// Reads a graph from a file, and writes a value for each of its vertices. Every call is collective.
#pragma once

#include <scree/graph/graph.hpp>

namespace scree::graph {

/// Reads any format that scree-graph does; "-" is standard input. Bad input throws a SharedInputError that
/// names the file and the line.
Graph load(Runtime& rt, const std::string& path, const Options& options = {});

/// Writes a line of "id value" for each vertex, by ascending id, with names for ids if it has them; "-" is
/// standard output. `values` are those of this PE's vertices. An old file is replaced only by a complete one,
/// and a failure throws SharedInputError.
void write(Runtime& rt, const Graph& graph, std::span<const std::uint64_t> values, const std::string& path);
void write(Runtime& rt, const Graph& graph, std::span<const double> values, const std::string& path);

}  // namespace scree::graph
