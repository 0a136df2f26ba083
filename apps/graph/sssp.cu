// Finds shortest paths by delta-stepping (Meyer and Sanders, 2003), with a bucket that slides. Each round
// relaxes the arcs of the pending vertices that are within reach of the nearest one: a reach of 0 is
// Dijkstra's algorithm, and an endless one Bellman and Ford's. A PE remembers its best offer to each
// neighbour, so only an arc that beats it can cost a message.
#include "graph/steps.hpp"

namespace graph {
namespace {

/// These are the vertices whose neighbours have not heard of their latest distance.
struct Pending {
  VertexListRef list;
  uint32_t* is_listed;
};

/// Runs on the PE that owns the vertex.
struct Relax {
  struct Message {
    Vertex vertex;
    double distance;
  };
  GraphRef graph;
  double* distances;
  Pending pending;

  template <class Ctx>
  SCREE_FN void operator()(Ctx& ctx, const Message& message) const {
    const uint32_t j = graph.local(message.vertex);
    if (scree::atomic_min(distances + j, message.distance) <= message.distance) return;
    if (scree::atomic_exchange(pending.is_listed + j, 1) == 0) ctx.push(pending.list, ctx.pe(), j);
  }
};

/// A neighbour has the least distance here that this PE has offered it.
struct Offers {
  const uint32_t* slots = nullptr;  // It is null in the plain form.
  const Vertex* vertices = nullptr;
  double* best = nullptr;
};

struct RelaxArc {
  Relax relax;
  const double* told;  // These are the frontier's distances, which stand still while the others change.
  Offers offers;

  SCREE_FN void operator()(scree::Context<Relax>& ctx, uint32_t j, uint32_t arc) const {
    const GraphRef& graph = relax.graph;
    const double distance = told[j] + graph.weights[arc];
    if (offers.slots == nullptr)
      return ctx.send(graph.ids, graph.targets[arc], Relax::Message{graph.targets[arc], distance});
    const uint32_t slot = offers.slots[arc];
    if (peek(offers.best + slot) > distance && scree::atomic_min(offers.best + slot, distance) > distance)
      deliver(ctx, graph, offers.vertices[slot], relax, {offers.vertices[slot], distance});
  }
};

/// Moves each candidate to the frontier, or leaves it pending.
struct Choose {
  const uint32_t* candidates;
  const double* distances;
  double bound;
  VertexListRef frontier;
  double* told;
  Pending pending;

  SCREE_FN void operator()(scree::Context<>& ctx, size_t i) const {
    const uint32_t j = candidates[i];
    if (distances[j] > bound) return ctx.push(pending.list, ctx.pe(), j);
    pending.is_listed[j] = 0;
    told[j] = distances[j];
    ctx.push(frontier, ctx.pe(), j);
  }
};

struct DistanceOf {
  const uint32_t* vertices;
  const double* distances;
  SCREE_FN double operator()(size_t i) const { return distances[vertices[i]]; }
};

struct WeightOfArc {
  const double* weights;
  SCREE_FN double operator()(uint64_t arc) const { return weights[arc]; }
};

/// Returns a few mean weights, and less where vertices have many arcs, since the lightest of those count.
double usual_reach(scree::Runtime& rt, const Graph& graph) {
  if (graph.arcs == 0) return 0;
  const auto arcs = static_cast<double>(graph.arcs);
  const double mean_weight =
      rt.reduce(graph.weights.size(), scree::Op::sum, WeightOfArc{graph.weights.data()}) / arcs;
  // A GPU needs more work in a round to fill its lanes and to pay for the launches.
  return (rt.backend() == scree::Backend::cuda ? 8 : 2) * mean_weight /
         (arcs / static_cast<double>(graph.vertices()));
}

std::vector<double> relax_in_rounds(scree::Runtime& rt, const Graph& graph, Vertex source, Offers offers,
                                    const app::Progress& progress) {
  const GraphRef ref = graph.ref();
  auto distances = rt.buffer<double>(graph.local_vertices()),
       told = rt.buffer<double>(graph.local_vertices());
  distances.fill(kUnreachedDistance);
  auto is_listed = rt.buffer<uint32_t>(graph.local_vertices());
  VertexList list = vertex_list(rt, graph), candidates = vertex_list(rt, graph),
             frontier = vertex_list(rt, graph);
  Arcs arcs(rt, ref, offers.slots != nullptr ? 8 : 1);

  start_at(rt, ref, Relax{ref, distances.data(), {list.ref(), is_listed.data()}}, {source, 0});
  const double least_reach = usual_reach(rt, graph);
  double reach = least_reach;
  for (uint64_t round = 1;; ++round) {
    std::swap(list, candidates);
    list.clear();
    frontier.clear();
    const size_t count = candidates.local_size();
    const double least =
        rt.reduce(count, scree::Op::min, DistanceOf{candidates.local_data(), distances.data()});
    if (least == kUnreachedDistance) return distances.to_host();
    progress("relaxing, round " + std::to_string(round));

    const Relax relax{ref, distances.data(), {list.ref(), is_listed.data()}};
    rt.for_each(count, Choose{candidates.local_data(), distances.data(), least + reach, frontier.ref(),
                              told.data(), relax.pending});
    arcs.leaving(frontier).for_each(RelaxArc{relax, told.data(), offers}, relax);
    // Looking through a long list for little work costs more than relaxing some arcs twice.
    reach = count > 16 * arcs.local_size() ? 2 * reach : least_reach;
  }
}

}  // namespace

std::vector<double> sssp(scree::Runtime& rt, const Graph& graph, Vertex source,
                         const app::Progress& progress) {
  const Neighbours neighbours(rt, graph.ref());
  auto offers = rt.buffer<double>(neighbours.size());
  offers.fill(kUnreachedDistance);
  return relax_in_rounds(rt, graph, source, {neighbours.slots(), neighbours.vertices(), offers.data()},
                         progress);
}

std::vector<double> sssp_by_push(scree::Runtime& rt, const Graph& graph, Vertex source,
                                 const app::Progress& progress) {
  return relax_in_rounds(rt, graph, source, {}, progress);
}

}  // namespace graph
