// Reads a graph from a file in any of the usual formats.
#pragma once

#include "io/edges.hpp"
#include "io/table.hpp"

namespace io {

inline constexpr std::uint64_t kMaxVertices = UINT32_MAX;

/// The vertices of a graph are those that its edges name, and these.
struct VertexSet {
  std::uint64_t first = 1, count = 0;  // A header declares this range of ids, and no edge leaves it.
  std::vector<std::uint64_t> listed;   // This is this PE's share of a list.
  bool named = false;
  std::vector<std::string> names = {};  // The PEs have consecutive shares of them, in the order of the ids.
};

struct GraphFile {
  std::string format;
  Edges edges;  // This PE's share is as it stands in the file.
  VertexSet vertices;
  bool undirected = false;  // Each edge stands for its reverse too.
  LineCounts lines = {};
  std::vector<std::string> columns = {};  // An edge list's source, target and weight came from these.
};

struct GraphFileOptions {
  std::string format;                // If it is empty, the content and the extension decide.
  bool weights_are_lengths = false;  // A negative weight is then refused.
  ReadOptions reading;
  bool keeps_weights = true;
  TableOptions table = {};
};

std::vector<std::string> graph_formats();

/// Returns the file, and for Graphalytics the names that its companion may have.
std::vector<std::string> graph_inputs(const std::string& path);

/// Collective. Throws BadInput on every PE that names the first bad line.
GraphFile read_graph(scree::Runtime& rt, const std::string& path, const GraphFileOptions& options);

}  // namespace io
