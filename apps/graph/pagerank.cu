// In PageRank, each vertex gives an equal share of its rank to every target. Here the targets pull: a PE
// fetches the share of each of its neighbours once an iteration, and then sums along its rows with no
// message.
#include "graph/steps.hpp"

namespace graph {
namespace {

struct CountArc {
  const uint32_t* slots;
  uint32_t* counts;

  SCREE_FN void operator()(size_t arc) const { scree::atomic_add(counts + slots[arc], 1); }
};

struct ShareOfSource {
  const uint32_t* slots;
  const double* shares;

  SCREE_FN double operator()(uint32_t /*j*/, uint32_t arc) const { return shares[slots[arc]]; }
};

/// Returns how many arcs leave each vertex, which is how often the reversed graph's rows name it.
scree::Array<uint32_t> out_degrees(scree::Runtime& rt, const Graph& graph, const Neighbours& sources) {
  auto degrees = rt.array<uint32_t>(graph.vertices(), graph.layout);
  const auto counts = rt.buffer<uint32_t>(sources.size());
  rt.local_for(graph.targets.size(), CountArc{sources.slots(), counts.data()});
  sources.add(degrees, counts);
  return degrees;
}

}  // namespace

std::vector<double> pagerank(scree::Runtime& rt, const Graph& graph, uint64_t iterations, double damping,
                             const app::Progress& progress) {
  const GraphRef ref = graph.ref();
  const Neighbours sources(rt, ref);
  const auto degrees = graph.undirected ? scree::Array<uint32_t>() : out_degrees(rt, graph, sources);
  auto fetched = rt.buffer<double>(sources.size()), sums = rt.buffer<double>(graph.local_vertices());
  const auto shares = sources.array_within(fetched);
  const auto n = static_cast<double>(graph.vertices());

  Rank rank_of{1 / n, damping};
  for (uint64_t iteration = 1; iteration <= iterations; ++iteration) {
    progress("iteration " + std::to_string(iteration) + " of " + std::to_string(iterations));
    const ShareOut share_out{ref, degrees.local_data(), rank_of, sums.data(), shares.local_data()};
    rank_of.spread(rt.reduce(graph.local_vertices(), scree::Op::sum, share_out), n);
    sources.fetch(fetched, shares);
    Arcs(rt, ref).add_up(sums.data(), ShareOfSource{sources.slots(), fetched.data()});
  }
  return rank_of.of_all(sums.to_host());
}

}  // namespace graph
