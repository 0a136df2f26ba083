// Finds shortest paths. Each round relaxes the arcs of the pending vertices that are within reach of the
// nearest one: a reach of 0 is Dijkstra's algorithm, and an endless one Bellman and Ford's.
#include "graph/algorithms.hpp"
#include "graph/frontier.hpp"

namespace graph {
namespace {

/// These are the vertices whose neighbours have not heard of their latest distance.
struct Pending {
  WorklistRef list;
  uint32_t* is_listed;
  double* nearest;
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
  SCREE_FN void operator()(Ctx& /*ctx*/, const Message& message) const {
    const size_t j = graph.local(message.vertex);
    if (scree::atomic_min(distances + j, message.distance) <= message.distance) return;
    scree::atomic_min(pending.nearest, message.distance);
    if (scree::atomic_exchange(pending.is_listed + j, 1) == 0) pending.list.push(j);
  }
};

struct RelaxArc {
  GraphRef graph;

  SCREE_FN void operator()(scree::Context<Relax>& ctx, double distance, uint32_t arc) const {
    const Vertex target = graph.targets[arc];
    ctx.send(graph.owner(target), Relax::Message{target, distance + graph.weights[arc]});
  }
};

/// Moves each candidate to the frontier, or leaves it pending.
struct Choose {
  const uint32_t* candidates;
  const double* distances;
  double bound;
  FrontierRef<double> frontier;
  Pending pending;

  SCREE_FN void operator()(scree::Context<>& /*ctx*/, size_t i) const {
    const uint32_t j = candidates[i];
    if (distances[j] <= bound) {
      pending.is_listed[j] = 0;
      frontier.push(j, distances[j]);
    } else {
      scree::atomic_min(pending.nearest, distances[j]);
      pending.list.push(j);
    }
  }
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
      app::fold<app::Fold::sum, double>(rt, graph.weights.size(), WeightOfArc{graph.weights.data()}) / arcs;
  return 8 * mean_weight / (arcs / static_cast<double>(graph.vertices()));
}

}  // namespace

std::vector<double> sssp(scree::Runtime& rt, const Graph& graph, Vertex source,
                         const app::Progress& progress) {
  const GraphRef ref = graph.ref();
  auto distances = rt.buffer<double>(graph.local_vertices()), nearest = rt.buffer<double>(1);
  distances.fill(kUnreachedDistance);
  nearest.fill(kUnreachedDistance);
  auto is_listed = rt.buffer<uint32_t>(graph.local_vertices());
  Worklist list(rt, graph), candidates(rt, graph);
  Frontier<double> frontier(rt, graph);
  const auto pending = [&] { return Pending{list.ref(), is_listed.data(), nearest.data()}; };

  start_at(rt, ref, Relax{ref, distances.data(), pending()}, {source, 0});
  const double least_reach = usual_reach(rt, graph);
  double reach = least_reach;
  for (uint64_t round = 1;; ++round) {
    const double least = rt.all_reduce(app::take(nearest, kUnreachedDistance), scree::Op::min);
    if (least == kUnreachedDistance) return distances.to_host();
    progress("relaxing, round " + std::to_string(round));
    std::swap(list, candidates);
    const size_t count = candidates.take();

    rt.for_each(count,
                Choose{candidates.ref().items, distances.data(), least + reach, frontier.ref(), pending()});
    const uint64_t arcs = frontier.expand(rt, RelaxArc{ref}, Relax{ref, distances.data(), pending()});
    // Looking through a long list for little work costs more than relaxing some arcs twice.
    reach = count > 16 * arcs ? 2 * reach : least_reach;
  }
}

}  // namespace graph
