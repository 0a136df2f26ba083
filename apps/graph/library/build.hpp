// Builds a Graph from a file's edges, which may start on any PE.
#pragma once

#include <scree/graph/graph.hpp>

#include "io/graph_file.hpp"

namespace graph {

using namespace scree::graph;
using std::size_t;
using std::uint32_t;
using std::uint64_t;

inline app::Progress progress_of(const Options& options) {
  return options.progress ? options.progress : app::ignore_progress;
}

io::GraphFileOptions file_options(const Options& options);

/// Collective. Uses up the file's edges. A repeated edge counts once, at its lightest.
Graph build(scree::Runtime& rt, io::GraphFile file, const Options& options);

}  // namespace graph
