// Finds shortest paths. Each round relaxes the arcs of the pending vertices that are within reach of the
// nearest one: a reach of 0 is Dijkstra's algorithm, and an endless one Bellman and Ford's.
#include "graph/algorithms.hpp"
#include "graph/arcs.hpp"

namespace graph {
namespace {

/// These are the vertices whose neighbours have not heard of their latest distance.
struct Pending {
  VerticesRef list;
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
    const size_t j = graph.local(message.vertex);
    if (scree::atomic_min(distances + j, message.distance) <= message.distance) return;
    if (scree::atomic_exchange(pending.is_listed + j, 1) == 0) ctx.push(pending.list, ctx.pe(), j);
  }
};

struct RelaxArc {
  GraphRef graph;
  const double*
      told;  // These are the frontier's distances, which stand still while messages change the others.

  SCREE_FN void operator()(scree::Context<Relax>& ctx, uint32_t j, uint32_t arc) const {
    const Vertex target = graph.targets[arc];
    ctx.send(graph.owner(target), Relax::Message{target, told[j] + graph.weights[arc]});
  }
};

/// Moves each candidate to the frontier, or leaves it pending.
struct Choose {
  const uint32_t* candidates;
  const double* distances;
  double bound;
  VerticesRef frontier;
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
  return 8 * mean_weight / (arcs / static_cast<double>(graph.vertices()));
}

}  // namespace

std::vector<double> sssp(scree::Runtime& rt, const Graph& graph, Vertex source,
                         const app::Progress& progress) {
  const GraphRef ref = graph.ref();
  auto distances = rt.buffer<double>(graph.local_vertices()),
       told = rt.buffer<double>(graph.local_vertices());
  distances.fill(kUnreachedDistance);
  auto is_listed = rt.buffer<uint32_t>(graph.local_vertices());
  Vertices list = no_vertices(rt, graph), candidates = no_vertices(rt, graph),
           frontier = no_vertices(rt, graph);
  Arcs arcs(rt, graph);
  const auto pending = [&] { return Pending{list.ref(), is_listed.data()}; };

  start_at(rt, ref, Relax{ref, distances.data(), pending()}, {source, 0});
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

    rt.for_each(count, Choose{candidates.local_data(), distances.data(), least + reach, frontier.ref(),
                              told.data(), pending()});
    const uint64_t relaxed =
        arcs.from(frontier, RelaxArc{ref, told.data()}, Relax{ref, distances.data(), pending()});
    // Looking through a long list for little work costs more than relaxing some arcs twice.
    reach = count > 16 * relaxed ? 2 * reach : least_reach;
  }
}

}  // namespace graph
