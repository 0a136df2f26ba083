#include "graph/library/build.hpp"

#include <algorithm>

#include "graph/library/numbering.hpp"
#include "graph/library/rows.hpp"

namespace graph {
namespace {

template <class Arc>
void build_rows(scree::Runtime& rt, io::GraphFile& file, const Options& options, Graph& graph) {
  io::Edges& edges = file.edges;
  RowBuilder<Arc> builder = [&] {
    const Numbering vertex_of(rt, file, graph);
    RowBuilder<Arc> rows(rt, graph, rt.all_reduce(edges.size(), scree::Op::sum) * (graph.undirected ? 2 : 1));
    const bool forward = graph.undirected || !options.reversed,
               backward = graph.undirected || options.reversed;
    rows.collect(edges.size(), progress_of(options), [&](size_t first, size_t end) {
      for (size_t i = first; i < end; ++i) {
        const io::Edge edge = edges[i];
        const Vertex from = vertex_of(edge.from), to = vertex_of(edge.to);
        if (forward) rows.add(from, to, edge.weight);
        if (backward) rows.add(to, from, edge.weight);
      }
      edges.truncate(first);
    });
    return rows;
  }();
  progress_of(options)("sorting edges");
  builder.finish(Repeats::keep_least);
}

template <class Arc>
void add_reverse_arcs(scree::Runtime& rt, Graph& graph) {
  RowBuilder<Arc> builder(rt, graph, 2 * graph.arcs);
  {
    const GraphRef ref = graph.ref();
    const std::vector<uint32_t> offsets = rt.collectively([&] { return graph.offsets.to_host(); });
    size_t j = graph.local_vertices();
    builder.collect(graph.targets.size(), app::ignore_progress, [&](size_t first, size_t end) {
      const std::vector<Vertex> targets = graph.targets.to_host(first, end - first);
      for (size_t arc = end; arc-- > first;) {
        while (offsets[j] > arc) --j;
        const Vertex from = ref.vertex(j), to = targets[arc - first];
        if (from == to) continue;
        builder.add(from, to, 1);
        builder.add(to, from, 1);
      }
    });
  }
  graph.targets = {};
  builder.finish(Repeats::add_up);
}

void drop_loops(scree::Runtime& rt, Graph& graph) {
  rt.collectively([&] {
    const GraphRef ref = graph.ref();
    std::vector<uint32_t> offsets = graph.offsets.to_host();
    std::vector<Vertex> targets = std::exchange(graph.targets, {}).to_host();
    uint32_t kept = 0;
    for (size_t j = 0, arc = 0; j < graph.local_vertices(); offsets[++j] = kept) {
      for (const Vertex own = ref.vertex(j); arc < offsets[j + 1]; ++arc) {
        if (targets[arc] != own) targets[kept++] = targets[arc];
      }
    }
    graph.offsets.from_host(offsets);
    graph.targets = rt.buffer(std::span(targets).first(kept));
  });
  graph.arcs = rt.all_reduce(graph.targets.size(), scree::Op::sum);
}

}  // namespace

Graph build(scree::Runtime& rt, io::GraphFile file, const Options& options) {
  progress_of(options)("numbering vertices");
  Graph graph;
  graph.layout = options.layout;
  graph.undirected = file.undirected || options.undirected;
  (options.weights ? build_rows<WeightedArc> : build_rows<PlainArc>)(rt, file, options, graph);
  return graph;
}

}  // namespace graph

namespace scree::graph {

Graph from_edges(Runtime& rt, std::span<const Edge> edges, const Options& options) {
  io::GraphFile file;
  file.edges = io::Edges(options.weights);
  rt.collectively([&] {
    for (const Edge& edge : edges) file.edges.push_back({edge.from, edge.to, edge.weight});
  });
  return ::graph::build(rt, std::move(file), options);
}

void make_simple(Runtime& rt, Graph& graph, bool counts_arcs) {
  graph.weights = {};
  if (graph.undirected) {
    ::graph::drop_loops(rt, graph);
  } else if (counts_arcs) {
    ::graph::add_reverse_arcs<::graph::WeightedArc>(rt, graph);
  } else {
    ::graph::add_reverse_arcs<::graph::PlainArc>(rt, graph);
  }
  graph.undirected = true;
}

std::optional<Vertex> find(Runtime& rt, const Graph& graph, std::uint64_t id) {
  const std::vector<std::uint64_t> ids = graph.ids.local_to_host();
  const auto at = std::lower_bound(ids.begin(), ids.end(), id);
  const Vertex own = at != ids.end() && *at == id ? graph.ref().vertex(at - ids.begin()) : UINT32_MAX;
  const Vertex found = rt.all_reduce(own, Op::min);
  return found != UINT32_MAX ? std::optional(found) : std::nullopt;
}

}  // namespace scree::graph
