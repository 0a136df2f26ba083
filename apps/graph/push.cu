// These are the plain forms of breadth-first search and PageRank, which send a message for each arc. They are
// slower than the others, and are kept as workloads for aggregation.
#include "graph/steps.hpp"

namespace graph {
namespace {

struct VisitTarget {
  GraphRef graph;

  SCREE_FN void operator()(scree::Context<Visit>& ctx, uint32_t /*j*/, uint32_t arc) const {
    const Vertex target = graph.targets[arc];
    ctx.send(graph.owner(target), Visit::Message{target});
  }
};

struct AddShare {
  const Vertex* targets;
  const double* shares;
  scree::ArrayRef<double> sums;

  SCREE_FN void operator()(scree::Context<>& ctx, uint32_t j, uint32_t arc) const {
    ctx.add(sums, targets[arc], shares[j]);
  }
};

}  // namespace

std::vector<uint64_t> bfs_by_push(scree::Runtime& rt, const Graph& graph, Vertex source,
                                  const app::Progress& progress) {
  const GraphRef ref = graph.ref();
  auto depths = rt.buffer<uint32_t>(graph.local_vertices());
  depths.fill(kNoDepth);
  VertexList frontier = vertex_list(rt, graph), next = vertex_list(rt, graph);
  Arcs arcs(rt, ref);

  start_at(rt, ref, Visit{ref, depths.data(), 0, frontier.ref()}, {source});
  for (uint32_t depth = 1; rt.all_reduce(arcs.leaving(frontier).local_size(), scree::Op::sum) != 0; ++depth) {
    progress("searching level " + std::to_string(depth));
    arcs.for_each(VisitTarget{ref}, Visit{ref, depths.data(), depth, next.ref()});
    std::swap(frontier, next);
    next.clear();
  }
  return widened(depths);
}

std::vector<double> pagerank_by_push(scree::Runtime& rt, const Graph& graph, uint64_t iterations,
                                     double damping, const app::Progress& progress) {
  const GraphRef ref = graph.ref();
  auto sums = rt.array<double>(graph.vertices(), graph.layout);
  auto shares = rt.buffer<double>(graph.local_vertices());
  const auto n = static_cast<double>(graph.vertices());

  Rank rank_of{1 / n, damping};
  for (uint64_t iteration = 1; iteration <= iterations; ++iteration) {
    progress("iteration " + std::to_string(iteration) + " of " + std::to_string(iterations));
    const ShareOut share_out{ref, nullptr, rank_of, sums.local_data(), shares.data()};
    rank_of.spread(rt.reduce(graph.local_vertices(), scree::Op::sum, share_out), n);
    Arcs(rt, ref).for_each(AddShare{ref.targets, shares.data(), sums.ref()});
  }
  return rank_of.of_all(sums.local_to_host());
}

}  // namespace graph
