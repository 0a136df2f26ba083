// Finds communities by label propagation (Raghavan, Albert and Kumara, 2007), in the deterministic form of
// Graphalytics. A PE fetches each neighbour's label once an iteration. Every arc then votes in a small hash
// table of its vertex, so that a hub's arcs are counted by many lanes at once.
#include "graph/algorithms.hpp"

namespace graph {
namespace {

struct Tally {
  uint32_t key;  // This is the label plus 1, or 0 in a free place.
  uint32_t votes;
};

/// The greatest of these has the most votes, and among those the smallest label.
SCREE_FN uint64_t standing(uint32_t votes, Vertex label) { return uint64_t{votes} << 32 | ~label; }

struct LabelWithSelf {
  GraphRef graph;
  Vertex* labels;

  SCREE_FN void operator()(size_t j) const { labels[j] = graph.vertex(j); }
};

struct Vote {
  GraphRef graph;
  const uint32_t* slots;
  const Vertex* labels;
  Tally* tallies;
  uint64_t* winners;

  /// A vertex's table has half as many places again as it has arcs.
  SCREE_FN static size_t places_for(size_t arcs) { return arcs + arcs / 2; }

  SCREE_FN void operator()(uint32_t j, uint32_t arc) const {
    const size_t first = places_for(graph.offsets[j]), end = places_for(graph.offsets[j + 1]);
    const Vertex label = labels[slots[arc]];
    size_t at = first + app::pick(end - first, 0, label);
    while (peek(&tallies[at].key) != label + 1) {
      const uint32_t key = scree::atomic_compare_swap(&tallies[at].key, 0, label + 1);
      if (key == 0 || key == label + 1) break;
      at = at + 1 != end ? at + 1 : first;
    }
    const auto votes = static_cast<uint32_t>(graph.weights != nullptr ? graph.weights[arc] : 1);
    const uint64_t now = standing(scree::atomic_add(&tallies[at].votes, votes) + votes, label);
    if (peek(winners + j) < now) scree::atomic_max(winners + j, now);
  }
};

/// Returns whether the label changes. A vertex without neighbours keeps its own.
struct TakeWinner {
  uint64_t* winners;
  Vertex* labels;

  SCREE_FN bool operator()(size_t j) const {
    const Vertex old = labels[j];
    if (winners[j] != 0) labels[j] = ~static_cast<Vertex>(winners[j]);
    winners[j] = 0;
    return labels[j] != old;
  }
};

struct FetchId {
  scree::ArrayRef<uint64_t> ids;
  const Vertex* labels;
  uint64_t* values;

  SCREE_FN void operator()(scree::Context<>& ctx, size_t j) const {
    ctx.get_into(values + j, ids, labels[j]);
  }
};

}  // namespace

std::vector<uint64_t> cdlp(scree::Runtime& rt, const Graph& graph, uint64_t iterations,
                           const app::Progress& progress) {
  const GraphRef ref = graph.ref();
  const size_t n = graph.local_vertices();
  const Neighbours neighbours(rt, ref);
  auto fetched = rt.buffer<Vertex>(neighbours.size());
  const auto labels = neighbours.array_within(fetched);
  auto tallies = rt.buffer<Tally>(Vote::places_for(ref.local_arcs));
  auto winners = rt.buffer<uint64_t>(n);

  rt.local_for(n, LabelWithSelf{ref, labels.local_data()});
  for (uint64_t iteration = 1; iteration <= iterations; ++iteration) {
    progress("iteration " + std::to_string(iteration) + " of " + std::to_string(iterations));
    neighbours.fetch(fetched, labels);
    tallies.fill({});
    Arcs(rt, ref).local_for(Vote{ref, neighbours.slots(), fetched.data(), tallies.data(), winners.data()});
    if (rt.reduce(n, scree::Op::sum, TakeWinner{winners.data(), labels.local_data()}) == 0) break;
  }

  auto ids = rt.buffer<uint64_t>(n);
  rt.for_each(n, FetchId{ref.ids, labels.local_data(), ids.data()});
  return ids.to_host();
}

}  // namespace graph
