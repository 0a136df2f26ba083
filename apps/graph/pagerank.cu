// In PageRank, each vertex adds an equal share of its rank to every target's sum.
#include "graph/algorithms.hpp"
#include "graph/arcs.hpp"

namespace graph {
namespace {

/// Returns a vertex's rank, from the sum that it was sent.
struct Rank {
  double base, damping;
  SCREE_FN double operator()(double sum) const { return base + damping * sum; }
};

/// Turns a vertex's sum into the share for each of its arcs. Returns its rank if it has no arc to take that.
struct ShareOut {
  GraphRef graph;
  Rank rank_of;
  double *sums, *shares;

  SCREE_FN double operator()(size_t j) const {
    const double rank = rank_of(sums[j]);
    sums[j] = 0;
    if (graph.degree(j) == 0) return rank;
    shares[j] = rank / graph.degree(j);
    return 0;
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

std::vector<double> pagerank(scree::Runtime& rt, const Graph& graph, uint64_t iterations, double damping,
                             const app::Progress& progress) {
  auto sums = rt.array<double>(graph.vertices(), graph.layout);
  auto shares = rt.buffer<double>(graph.local_vertices());
  const auto n = static_cast<double>(graph.vertices());

  Rank rank_of{1 / n, damping};
  for (uint64_t iteration = 1; iteration <= iterations; ++iteration) {
    progress("iteration " + std::to_string(iteration) + " of " + std::to_string(iterations));
    const double stranded = rt.reduce(graph.local_vertices(), scree::Op::sum,
                                      ShareOut{graph.ref(), rank_of, sums.local_data(), shares.data()});
    Arcs(rt, graph).from_all(AddShare{graph.targets.data(), shares.data(), sums.ref()});
    rank_of.base = (1 - damping + damping * stranded) / n;
  }

  std::vector<double> ranks = sums.local_to_host();
  for (double& rank : ranks) rank = rank_of(rank);
  return ranks;
}

}  // namespace graph
