// Finds shortest paths by delta-stepping (Meyer and Sanders, 2003), with a bucket that slides. Each round
// relaxes the arcs of the pending vertices that are within reach of the nearest one: a reach of 0 is
// Dijkstra's algorithm, and an endless one Bellman and Ford's.
//
// A thread relaxes a vertex of low degree by itself, and goes on to the local vertices that this brings
// within reach, which saves a road network most of its rounds. A hub's arcs get a lane each. A PE remembers
// its hubs' best offer to each neighbour, so only an arc that beats it can cost a message.
#include <algorithm>
#include <cfloat>
#include <optional>

#include "graph/steps.hpp"

namespace graph {
namespace {

/// Says that a vertex's neighbours have not heard of this distance. It is stale once there is a shorter one.
struct Pending {
  double distance;
  uint32_t j;
};

/// Runs on the PE that owns the vertex.
struct Relax {
  struct Message {
    Vertex vertex;
    double distance;
  };
  GraphRef graph;
  double* distances;
  scree::BagRef<Pending> pending;

  template <class Ctx>
  SCREE_FN void operator()(Ctx& ctx, const Message& message) const {
    const uint32_t j = graph.local(message.vertex);
    if (lower(distances + j, message.distance)) ctx.push(pending, ctx.pe(), Pending{message.distance, j});
  }

  /// Returns whether the value was an improvement.
  SCREE_FN static bool lower(double* best, double value) {
    return peek(best) > value && scree::atomic_min(best, value) > value;
  }
};

struct Hubs {
  uint32_t least_degree;
  VertexListRef due;  // Their arcs are to be relaxed in this round.
  double* told;       // These are their distances, which stand still while the others change.
};

/// Drops a stale candidate, leaves a far one pending, and relaxes a near one or lists it as a hub.
struct Advance {
  static constexpr uint32_t kMostVertices = 16;
  const Pending* candidates;
  double bound;
  Relax relax;
  Hubs hubs;

  SCREE_FN void operator()(scree::Context<Relax>& ctx, size_t i) const {
    const GraphRef& graph = relax.graph;
    const Pending first = candidates[i];
    if (peek(relax.distances + first.j) < first.distance) return;
    if (first.distance > bound) return ctx.push(relax.pending, ctx.pe(), first);
    if (graph.degree(first.j) >= hubs.least_degree) {
      hubs.told[first.j] = first.distance;
      return ctx.push(hubs.due, ctx.pe(), first.j);
    }

    Pending queue[kMostVertices];
    queue[0] = first;
    for (uint32_t next = 0, size = 1; next < size; ++next) {
      const Pending from = queue[next];
      for (uint32_t arc = graph.offsets[from.j], end = graph.offsets[from.j + 1]; arc < end; ++arc) {
        const Vertex target = graph.targets[arc];
        const Pending to{from.distance + graph.weights[arc], graph.local(target)};
        if (!graph.is_local(target)) {
          ctx.send(graph.owner(target), Relax::Message{target, to.distance});
        } else if (Relax::lower(relax.distances + to.j, to.distance)) {
          if (to.distance <= bound && size < kMostVertices && graph.degree(to.j) < hubs.least_degree) {
            queue[size++] = to;
          } else {
            ctx.push(relax.pending, ctx.pe(), to);
          }
        }
      }
    }
  }
};

/// A neighbour has the least distance here that this PE's hubs have offered it.
struct Offers {
  const uint32_t* slots = nullptr;  // It is null in the plain form.
  const Vertex* vertices = nullptr;
  double* best = nullptr;
};

struct RelaxHubArc {
  Relax relax;
  const double* told;
  Offers offers;

  SCREE_FN void operator()(scree::Context<Relax>& ctx, uint32_t j, uint32_t arc) const {
    const GraphRef& graph = relax.graph;
    const double distance = told[j] + graph.weights[arc];
    if (offers.slots == nullptr)
      return ctx.send(graph.ids, graph.targets[arc], Relax::Message{graph.targets[arc], distance});
    const uint32_t slot = offers.slots[arc];
    if (Relax::lower(offers.best + slot, distance))
      deliver(ctx, graph, offers.vertices[slot], relax, {offers.vertices[slot], distance});
  }
};

struct DistanceOf {
  const Pending* candidates;
  SCREE_FN double operator()(size_t i) const { return candidates[i].distance; }
};

/// Weighs the arcs that a round would relax against the candidates that it would only look at.
struct Yield {
  GraphRef graph;
  const Pending* candidates;
  double bound;

  SCREE_FN std::int64_t operator()(size_t i) const {
    return candidates[i].distance > bound ? -6 : std::int64_t{graph.degree(candidates[i].j)} + 1;
  }
};

/// The sum of these terms estimates that of the PE's weights.
struct SampledWeight {
  static constexpr size_t kSamples = 4096;
  GraphRef graph;

  SCREE_FN double operator()(size_t i) const {
    return graph.weights[app::pick(graph.local_arcs, 0, i)] / kSamples * graph.local_arcs;
  }
};

struct DegreeOf {
  GraphRef graph;
  SCREE_FN uint32_t operator()(size_t j) const { return graph.degree(j); }
};

struct SquaredDegreeOf {
  GraphRef graph;
  SCREE_FN double operator()(size_t j) const {
    return static_cast<double>(graph.degree(j)) * graph.degree(j);
  }
};

/// Returns a few mean weights over the degree that an arc's source has on average, since of many arcs the
/// lightest count.
double usual_reach(scree::Runtime& rt, const Graph& graph) {
  const size_t samples = graph.weights.size() != 0 ? SampledWeight::kSamples : 0;
  const double weight = rt.reduce(samples, scree::Op::sum, SampledWeight{graph.ref()});
  const double squares = rt.reduce(graph.local_vertices(), scree::Op::sum, SquaredDegreeOf{graph.ref()});
  return std::clamp(6 * weight / std::max(squares, 1.0), DBL_MIN, DBL_MAX);
}

/// In the plain form every vertex counts as a hub, and no offer is remembered.
std::vector<double> relax_in_rounds(scree::Runtime& rt, const Graph& graph, Vertex source, bool is_plain,
                                    const app::Progress& progress) {
  const GraphRef ref = graph.ref();
  const size_t n = graph.local_vertices();
  const uint32_t hub_degree = is_plain ? 0 : 16;
  const bool has_hubs = rt.reduce(n, scree::Op::max, DegreeOf{ref}) >= hub_degree;
  auto distances = rt.buffer<double>(n), told = rt.buffer<double>(has_hubs ? n : 0);
  distances.fill(kUnreachedDistance);
  auto pending = rt.bag<Pending>(), candidates = rt.bag<Pending>();
  rt.collectively([&] { pending.reserve(n), candidates.reserve(n); });
  VertexList hubs = vertex_list(rt, graph);
  Arcs arcs(rt, ref, is_plain ? 1 : 8);

  std::optional<Neighbours> neighbours;
  scree::Buffer<double> best;
  Offers offers;
  if (has_hubs && !is_plain) {
    best = rt.buffer<double>(neighbours.emplace(rt, ref).size());
    best.fill(kUnreachedDistance);
    offers = {neighbours->slots(), neighbours->vertices(), best.data()};
  }

  start_at(rt, ref, Relax{ref, distances.data(), pending.ref()}, {source, 0});
  const double least_reach = usual_reach(rt, graph);
  double reach = least_reach;
  for (uint64_t round = 1;; ++round, reach = std::max(reach / 2, least_reach)) {
    std::swap(pending, candidates);
    pending.clear();
    const Pending* listed = candidates.local_data();
    const size_t count = candidates.local_size();
    const double least = rt.reduce(count, scree::Op::min, DistanceOf{listed});
    if (least == kUnreachedDistance) return distances.to_host();
    progress("relaxing, round " + std::to_string(round));
    // Looking through a long list for little work costs more than relaxing some arcs twice.
    while (rt.reduce(count, scree::Op::sum, Yield{ref, listed, least + reach}) < 0)
      reach = std::min(2 * reach, DBL_MAX);

    const Relax relax{ref, distances.data(), pending.ref()};
    hubs.clear();
    rt.for_each(count, Advance{listed, least + reach, relax, {hub_degree, hubs.ref(), told.data()}}, relax);
    if (has_hubs) arcs.leaving(hubs).for_each(RelaxHubArc{relax, told.data(), offers}, relax);
  }
}

}  // namespace

std::vector<double> sssp(scree::Runtime& rt, const Graph& graph, Vertex source,
                         const app::Progress& progress) {
  return relax_in_rounds(rt, graph, source, false, progress);
}

std::vector<double> sssp_by_push(scree::Runtime& rt, const Graph& graph, Vertex source,
                                 const app::Progress& progress) {
  return relax_in_rounds(rt, graph, source, true, progress);
}

}  // namespace graph
