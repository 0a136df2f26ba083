// In PageRank, each vertex adds an equal share of its rank to every target's sum.
#include "graph/algorithms.hpp"
#include "graph/frontier.hpp"

namespace graph {
namespace {

/// Returns a vertex's rank, from the sum that it was sent.
struct Rank {
  double base, damping;
  SCREE_FN double operator()(double sum) const { return base + damping * sum; }
};

struct ShareOut {
  GraphRef graph;
  Rank rank_of;
  double* sums;
  double* stranded;  // This sums the ranks of vertices without arcs.
  FrontierRef<double> shares;

  SCREE_FN void operator()(scree::Context<>& /*ctx*/, size_t j) const {
    const double rank = rank_of(sums[j]);
    sums[j] = 0;
    if (graph.degree(j) == 0) {
      scree::atomic_add(stranded, rank);
    } else {
      shares.push(j, rank / graph.degree(j));
    }
  }
};

struct AddShare {
  const Vertex* targets;
  scree::ArrayRef<double> sums;

  SCREE_FN void operator()(scree::Context<>& ctx, double share, uint32_t arc) const {
    ctx.add(sums, targets[arc], share);
  }
};

}  // namespace

std::vector<double> pagerank(scree::Runtime& rt, const Graph& graph, uint64_t iterations, double damping,
                             const app::Progress& progress) {
  auto sums = rt.array<double>(graph.vertices(), graph.layout);
  auto stranded = rt.buffer<double>(1);
  Frontier<double> shares(rt, graph);
  const auto n = static_cast<double>(graph.vertices());

  Rank rank_of{1 / n, damping};
  for (uint64_t iteration = 1; iteration <= iterations; ++iteration) {
    progress("iteration " + std::to_string(iteration) + " of " + std::to_string(iterations));
    rt.for_each(graph.local_vertices(),
                ShareOut{graph.ref(), rank_of, sums.local_data(), stranded.data(), shares.ref()});
    shares.expand(rt, AddShare{graph.targets.data(), sums.ref()});
    rank_of.base = (1 - damping + damping * rt.all_reduce(app::take(stranded), scree::Op::sum)) / n;
  }

  std::vector<double> ranks = sums.local_to_host();
  for (double& rank : ranks) rank = rank_of(rank);
  return ranks;
}

}  // namespace graph
