// Defines a directed graph in compressed rows, spread over the PEs.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <scree/scree.hpp>

namespace scree::graph {

/// This is a vertex's place among all vertices, in the order of their ids. It is the index into every array.
using Vertex = std::uint32_t;

/// This is a handle on a Graph for kernels. A PE's own vertices go by their local index, which is called `j`.
struct GraphRef {
  ArrayRef<std::uint64_t> ids;
  const std::uint32_t* offsets = nullptr;
  const Vertex* targets = nullptr;
  const double* weights = nullptr;  // It is null if the graph has none.
  std::uint32_t local_arcs = 0;
  Vertex first = 0;  // If this PE's vertices are consecutive, they start here.

  SCREE_FN int owner(Vertex v) const { return ids.owner(v); }
  SCREE_FN bool is_local(Vertex v) const {
    return is_consecutive() ? v - first < ids.local_size() : owner(v) == static_cast<int>(view_of(ids).pe);
  }
  /// The result means something only if this PE owns the vertex.
  SCREE_FN std::uint32_t local(Vertex v) const {
    return is_consecutive() ? v - first : static_cast<std::uint32_t>(ids.local_index(v));
  }
  SCREE_FN Vertex vertex(std::size_t j) const { return static_cast<Vertex>(ids.global_index(j)); }
  SCREE_FN std::uint32_t degree(std::size_t j) const { return offsets[j + 1] - offsets[j]; }

 private:
  SCREE_FN bool is_consecutive() const { return view_of(ids).distribution.contiguous(); }
};

/// A PE holds the arcs that leave its vertices, each once and in the order of their targets.
struct Graph {
  Layout layout = Layout::block();
  Array<std::uint64_t> ids;       // These are the file's own.
  Buffer<std::uint32_t> offsets;  // Vertex j has the arcs from offsets[j] up to offsets[j + 1].
  Buffer<Vertex> targets;
  Buffer<double> weights;   // It is empty unless weights were asked for.
  std::uint64_t arcs = 0;   // This counts those of all PEs.
  bool undirected = false;  // Every arc is known to have its reverse.

  /// If the file names its vertices, their ids are 0, 1, 2... in the order of the names.
  bool named = false;
  std::vector<std::string> names = {};  // Vertex j then has this one.

  GraphRef ref() const {
    return {ids.ref(),
            offsets.data(),
            targets.data(),
            weights.size() != 0 ? weights.data() : nullptr,
            static_cast<std::uint32_t>(targets.size()),
            static_cast<Vertex>(ids.ref().global_index(0))};
  }
  std::size_t vertices() const { return ids.size(); }
  std::size_t local_vertices() const { return ids.local_size(); }
};

/// All PEs give the same options, but for `progress`.
struct Options {
  Layout layout = Layout::block();
  bool undirected = false;  // Each edge then stands for its reverse too.
  bool weights = false;     // A repeated edge keeps its least weight, and an edge without one has 1.
  bool reversed = false;    // A vertex then holds the arcs that arrive, and `targets` has their sources.
  std::string format = {};  // If it is empty, a file's content and extension decide.
  std::function<void(const std::string& stage)> progress = {};

  // These settle what an edge list leaves open.
  std::vector<std::string> columns = {};  // They are the source, the target and perhaps the weight.
  std::optional<bool> header = {};        // The first row has, or has not, the names of the columns.
  std::optional<bool> comments = {};      // All lines that start with #, % or // are comments, or none is.
  std::optional<char> separator = {};     // A space stands for any run of blanks.
  bool names = false;                     // The vertices have names, even if those look like numbers.
  /// PE 0 calls this for each doubt about a file. If there is none, the doubts go to standard error.
  std::function<void(const std::string& finding)> warn = {};
};

/// The ends are ids, which may be any numbers.
struct Edge {
  std::uint64_t from, to;
  double weight = 1;
};

// All of these are collective. They throw SharedInputError for a graph that passes a limit or does not fit.

/// Builds a graph from edges that may start on any PE. Its vertices are those that the edges name.
Graph from_edges(Runtime& rt, std::span<const Edge> edges, const Options& options = {});

/// Drops the loops and the weights, and adds the reverse of every arc. With `counts_arcs`, a directed graph
/// gets the weight 2 where it had an arc each way and 1 elsewhere.
void make_simple(Runtime& rt, Graph& graph, bool counts_arcs = false);

/// Returns the vertex that has this id, if there is one.
std::optional<Vertex> find(Runtime& rt, const Graph& graph, std::uint64_t id);
/// Returns the vertex that has this name, if there is one.
std::optional<Vertex> find(Runtime& rt, const Graph& graph, std::string_view name);

/// Returns the names of any vertices of a named graph. Each PE asks for its own list, which may be empty.
std::vector<std::string> names_of(Runtime& rt, const Graph& graph, std::span<const Vertex> vertices);

/// Reads a word that other threads may be updating, and may return an old value. A test with it spares most
/// atomics on a hub, which a GPU would have to run one after another.
template <class T>
SCREE_FN T peek(const T* at) {
  return *static_cast<const volatile T*>(at);
}

/// Runs the handler on the PE that owns `v`: at once if that is this PE, and otherwise by a message.
template <class Ctx, class Handler>
SCREE_INLINE void deliver(Ctx& ctx, const GraphRef& graph, Vertex v, const Handler& handler,
                          const typename Handler::Message& message) {
  if (graph.is_local(v)) return handler(ctx, message);
  ctx.send(graph.owner(v), message);
}

}  // namespace scree::graph
