// Breadth-first search takes an epoch for each level, in which the handler builds the next frontier.
#include "graph/algorithms.hpp"
#include "graph/arcs.hpp"

namespace graph {
namespace {

/// Runs on the PE that owns the vertex.
struct Visit {
  struct Message {
    Vertex vertex;
  };
  GraphRef graph;
  uint32_t* depths;
  uint32_t depth;
  VerticesRef next;

  template <class Ctx>
  SCREE_FN void operator()(Ctx& ctx, const Message& message) const {
    const size_t j = graph.local(message.vertex);
    if (scree::atomic_min(depths + j, depth) > depth) ctx.push(next, ctx.pe(), j);
  }
};

struct VisitTarget {
  GraphRef graph;

  SCREE_FN void operator()(scree::Context<Visit>& ctx, uint32_t /*j*/, uint32_t arc) const {
    const Vertex target = graph.targets[arc];
    ctx.send(graph.owner(target), Visit::Message{target});
  }
};

}  // namespace

std::vector<uint64_t> bfs(scree::Runtime& rt, const Graph& graph, Vertex source,
                          const app::Progress& progress) {
  const GraphRef ref = graph.ref();
  auto depths = rt.buffer<uint32_t>(graph.local_vertices());
  depths.fill(UINT32_MAX);
  Vertices frontier = no_vertices(rt, graph), next = no_vertices(rt, graph);
  Arcs arcs(rt, graph);

  start_at(rt, ref, Visit{ref, depths.data(), 0, frontier.ref()}, {source});
  for (uint32_t depth = 1;; ++depth) {
    progress("searching level " + std::to_string(depth));
    const uint64_t taken =
        arcs.from(frontier, VisitTarget{ref}, Visit{ref, depths.data(), depth, next.ref()});
    if (rt.all_reduce(taken, scree::Op::sum) == 0) break;
    std::swap(frontier, next);
    next.clear();
  }

  std::vector<uint64_t> values;
  for (const uint32_t depth : depths.to_host())
    values.push_back(depth == UINT32_MAX ? kUnreachedDepth : depth);
  return values;
}

}  // namespace graph
