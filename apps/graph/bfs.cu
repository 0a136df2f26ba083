// This is direction-optimising breadth-first search (Beamer, Asanović and Patterson, 2012), with an epoch for
// each level. A small frontier visits its targets, and a PE tells each vertex at most once. Where the
// frontier has many of the arcs that are left, each unreached vertex looks for one reached neighbour instead.
#include <array>

#include "graph/steps.hpp"

namespace graph {
namespace {

struct VisitIfNew {
  Visit visit;
  VertexSetRef reached;

  SCREE_FN void operator()(scree::Context<Visit>& ctx, uint32_t /*j*/, uint32_t arc) const {
    const Vertex target = visit.graph.targets[arc];
    if (reached.insert(target)) deliver(ctx, visit.graph, target, visit, {target});
  }
};

struct NoteReached {
  GraphRef graph;
  const uint32_t* depths;
  VertexSetRef reached;

  SCREE_FN void operator()(size_t j) const {
    if (depths[j] != kNoDepth) reached.insert(graph.vertex(j));
  }
};

/// A reached neighbour of an unreached vertex can only be in the frontier.
struct FindParent {
  Visit visit;
  VertexSetRef reached;

  SCREE_FN void operator()(scree::Context<>& ctx, size_t j) const {
    if (visit.depths[j] != kNoDepth) return;
    const GraphRef& graph = visit.graph;
    uint32_t arc = graph.offsets[j];
    const uint32_t end = graph.offsets[j + 1];
    while (arc < end && !reached.contains(graph.targets[arc])) ++arc;
    if (arc < end) visit(ctx, {graph.vertex(j)});
  }
};

}  // namespace

std::vector<uint64_t> bfs(scree::Runtime& rt, const Graph& graph, Vertex source,
                          const app::Progress& progress) {
  const GraphRef ref = graph.ref();
  auto depths = rt.buffer<uint32_t>(graph.local_vertices());
  depths.fill(kNoDepth);
  VertexList frontier = vertex_list(rt, graph), next = vertex_list(rt, graph);
  VertexSet reached(rt, ref);
  Arcs arcs(rt, ref);

  start_at(rt, ref, Visit{ref, depths.data(), 0, frontier.ref()}, {source});
  uint64_t own_arcs_left = ref.local_arcs;
  for (uint32_t depth = 1;; ++depth) {
    progress("searching level " + std::to_string(depth));
    own_arcs_left -= arcs.leaving(frontier).local_size();
    bool looks_for_parents = false;
    // A deep search has small levels, and only now and then stops to add up its work.
    if (depth < 32 || depth % 8 == 0) {
      std::array<uint64_t, 2> totals = {arcs.local_size(), own_arcs_left};
      rt.all_reduce(totals, scree::Op::sum);
      const auto [leaving, left] = totals;
      if (leaving == 0) return widened(depths);
      // Looking for parents passes over all vertices, but seldom over more than a few of a vertex's arcs.
      looks_for_parents = graph.undirected && leaving > graph.vertices() / 2 + left / 14;
    }

    const Visit visit{ref, depths.data(), depth, next.ref()};
    if (looks_for_parents) {
      rt.local_for(graph.local_vertices(), NoteReached{ref, depths.data(), reached.ref()});
      reached.share();
      rt.for_each(graph.local_vertices(), FindParent{visit, reached.ref()});
    } else {
      arcs.for_each(VisitIfNew{visit, reached.ref()}, visit);
    }
    std::swap(frontier, next);
    next.clear();
  }
}

}  // namespace graph
