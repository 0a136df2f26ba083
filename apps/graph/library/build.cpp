#include "graph/library/build.hpp"

#include <algorithm>

#include "common/ordering.hpp"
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

template <class Keys, class Key>
std::optional<Vertex> find_among(scree::Runtime& rt, const Graph& graph, const Keys& keys, const Key& key) {
  const auto at = std::find(keys.begin(), keys.end(), key);
  const Vertex found =
      rt.all_reduce(at != keys.end() ? graph.ref().vertex(at - keys.begin()) : UINT32_MAX, scree::Op::min);
  return found != UINT32_MAX ? std::optional(found) : std::nullopt;
}

}  // namespace

Graph build(scree::Runtime& rt, io::GraphFile file, const Options& options) {
  progress_of(options)("numbering vertices");
  Graph graph;
  graph.layout = options.layout;
  graph.undirected = file.undirected || options.undirected;
  (options.weights ? build_rows<WeightedArc> : build_rows<PlainArc>)(rt, file, options, graph);
  if (file.vertices.named) {
    std::vector<uint64_t> vertices(file.vertices.names.size());
    std::iota(vertices.begin(), vertices.end(), rt.exclusive_scan(vertices.size()));
    graph.named = true;
    graph.names = app::scatter(rt, graph.ids.ref(), vertices, file.vertices.names);
  }
  return graph;
}

io::GraphFileOptions file_options(const Options& options) {
  return {.format = options.format,
          .reading = {.progress = progress_of(options),
                      .warn = options.warn ? options.warn : app::warn_on_stderr},
          .keeps_weights = options.weights,
          .table = {options.columns, options.header, options.comments, options.separator, options.names}};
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
  return ::graph::find_among(rt, graph, graph.ids.local_to_host(), id);
}

std::optional<Vertex> find(Runtime& rt, const Graph& graph, std::string_view name) {
  return ::graph::find_among(rt, graph, graph.names, name);
}

std::vector<std::string> names_of(Runtime& rt, const Graph& graph, std::span<const Vertex> vertices) {
  rt.collectively([&] {
    if (!graph.named) throw InputError("scree: graph::names_of() needs a graph whose vertices have names");
    for (const Vertex v : vertices) {
      if (v >= graph.vertices())
        throw InputError(
            app::text("scree: graph::names_of() was given vertex ", v, " of ", graph.vertices()));
    }
  });
  const GraphRef ref = graph.ref();
  const app::Exchange exchange(rt, vertices.size(), [&](std::size_t i) { return ref.owner(vertices[i]); });
  std::vector<std::string> names;
  for (const Vertex v : exchange.send(std::vector(vertices.begin(), vertices.end())))
    names.push_back(graph.names[ref.local(v)]);
  return exchange.answer(names);
}

}  // namespace scree::graph
