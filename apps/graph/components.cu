// Finds connected components in three stages, after Afforest (Sutton, Ben-Nun and Barak, 2018).
//
// First each PE joins its own vertices into groups, by a sample of their arcs and with no message. From then
// on only the groups' leaders are in the forest that spans the PEs. A round hooks each tree under the
// smallest root that an arc leads to, and flattens the trees again. Two rounds on the rest of the sample
// gather most vertices of most graphs in one giant tree, and the last rounds pass over that tree's arcs.
#include <algorithm>
#include <map>

#include "graph/algorithms.hpp"

namespace graph {
namespace {

constexpr uint32_t kSampledArcs = 4;
constexpr Vertex kNoVertex = UINT32_MAX;

struct Forest {
  GraphRef graph;
  uint32_t* leaders;  // Each vertex has the local index of its group's smallest.
  // The rest is kept for leaders only.
  scree::ArrayRef<Vertex> parents;
  Vertex* roots;     // This is a copy of the parents, which stands still while messages change those.
  Vertex* last_met;  // The group has met this other root last.

  SCREE_FN Vertex root_of(size_t j) const { return roots[leaders[j]]; }

  /// Calls `visit(target)` for a few arcs from all over the row.
  template <class Visit>
  SCREE_FN void sample(size_t j, const Visit& visit) const {
    const uint32_t degree = graph.degree(j), stride = degree > kSampledArcs ? degree / kSampledArcs : 1;
    for (uint32_t k = 0; k < kSampledArcs && k < degree; ++k)
      visit(graph.targets[graph.offsets[j] + k * stride]);
  }

  /// Halves the path on its way. A leader only ever gives way to a smaller one, so an old value is safe.
  SCREE_FN uint32_t find_leader(uint32_t j) const {
    for (uint32_t above = peek(leaders + j); above != j; above = peek(leaders + j)) {
      const uint32_t further = peek(leaders + above);
      if (further != above) scree::atomic_min(leaders + j, further);
      j = further;
    }
    return j;
  }

  SCREE_FN void join_groups(uint32_t a, uint32_t b) const {
    while ((a = find_leader(a)) != (b = find_leader(b))) {
      const uint32_t high = a > b ? a : b, low = a > b ? b : a;
      const uint32_t old = scree::atomic_compare_swap(leaders + high, high, low);
      if (old == high) return;
      a = old, b = low;
    }
  }
};

struct StandAlone {
  uint32_t* leaders;

  SCREE_FN void operator()(size_t j) const { leaders[j] = static_cast<uint32_t>(j); }
};

/// Lists a vertex as open if it has arcs that this does not follow.
struct JoinLocally {
  Forest forest;
  VertexListRef open;

  SCREE_FN void operator()(scree::Context<>& ctx, size_t j) const {
    const GraphRef& graph = forest.graph;
    uint32_t followed = 0;
    forest.sample(j, [&](Vertex target) {
      if (!graph.is_local(target)) return;
      forest.join_groups(static_cast<uint32_t>(j), graph.local(target));
      ++followed;
    });
    if (followed != graph.degree(j)) ctx.push(open, ctx.pe(), j);
  }
};

struct Plant {
  Forest forest;
  VertexListRef leading;

  SCREE_FN void operator()(scree::Context<>& ctx, size_t j) const {
    const uint32_t leader = forest.find_leader(static_cast<uint32_t>(j));
    scree::atomic_min(forest.leaders + j, leader);
    if (leader != j) return;
    forest.roots[j] = forest.parents.local_data()[j] = forest.graph.vertex(j);
    ctx.push(leading, ctx.pe(), j);
  }
};

/// Runs on the PE of an arc's target, and tells the PE of the larger root, whatever the arc's direction.
struct Hook {
  struct Message {
    Vertex target, root;
  };
  Forest forest;

  template <class Ctx>
  SCREE_FN void operator()(Ctx& ctx, const Message& message) const {
    const uint32_t leader = forest.leaders[forest.graph.local(message.target)];
    const Vertex own = forest.roots[leader], other = message.root;
    // Two large trees meet on many arcs, and one message will do for all.
    if (own == other || peek(forest.last_met + leader) == other) return;
    if (scree::atomic_exchange(forest.last_met + leader, other) == other) return;
    ctx.min(forest.parents, own > other ? own : other, own > other ? other : own);
  }
};

struct HookRemoteSample {
  Forest forest;
  const uint32_t* open;
  Vertex giant;

  SCREE_FN void operator()(scree::Context<Hook>& ctx, size_t i) const {
    const Vertex root = forest.root_of(open[i]);
    if (root == giant) return;
    forest.sample(open[i], [&](Vertex target) {
      if (!forest.graph.is_local(target)) ctx.send(forest.graph.ids, target, Hook::Message{target, root});
    });
  }
};

struct NoteGiant {
  Forest forest;
  Vertex giant;
  VertexSetRef in_giant;

  SCREE_FN void operator()(size_t j) const {
    if (forest.root_of(j) == giant) in_giant.insert(forest.graph.vertex(j));
  }
};

struct ListActive {
  Forest forest;
  const uint32_t* open;
  Vertex skipped_root;
  VertexListRef active;

  SCREE_FN void operator()(scree::Context<>& ctx, size_t i) const {
    if (forest.root_of(open[i]) != skipped_root) ctx.push(active, ctx.pe(), open[i]);
  }
};

struct HookArc {
  Hook hook;
  Vertex giant;
  VertexSetRef in_giant;

  SCREE_FN void operator()(scree::Context<Hook>& ctx, uint32_t j, uint32_t arc) const {
    const Vertex root = hook.forest.root_of(j), target = hook.forest.graph.targets[arc];
    if (root != giant || !in_giant.contains(target))
      deliver(ctx, hook.forest.graph, target, hook, {target, root});
  }
};

/// Each leader j sets values[j] to array[indices[j]].
template <class T>
struct LookUp {
  const uint32_t* leading;
  T* values;
  scree::ArrayRef<T> array;
  const Vertex* indices;

  SCREE_FN void operator()(scree::Context<>& ctx, size_t i) const {
    ctx.get_into(values + leading[i], array, indices[leading[i]]);
  }
};

/// Returns whether a leader's parent differs from its root, and with `adopts` makes the root its parent.
struct Compare {
  Forest forest;
  const uint32_t* leading;
  bool adopts;

  SCREE_FN bool operator()(size_t i) const {
    const uint32_t j = leading[i];
    Vertex& parent = forest.parents.local_data()[j];
    const bool differs = parent != forest.roots[j];
    if (adopts) parent = forest.roots[j];
    forest.last_met[j] = kNoVertex;
    return differs;
  }
};

struct SampleRoot {
  Forest forest;
  const uint32_t* open;
  size_t size;
  Vertex* sample;

  SCREE_FN void operator()(size_t i) const { sample[i] = forest.root_of(open[app::pick(size, 0, i)]); }
};

struct FollowLeader {
  const uint32_t* leaders;
  uint64_t* labels;

  SCREE_FN void operator()(size_t j) const {
    if (leaders[j] != j) labels[j] = labels[leaders[j]];
  }
};

/// Returns the root that most of the open vertices seem to have.
Vertex giant_root(scree::Runtime& rt, const Forest& forest, const VertexList& open) {
  const auto sample = rt.buffer<Vertex>(std::min<size_t>(open.local_size(), 256 / rt.n_pes() + 1));
  rt.local_for(sample.size(), SampleRoot{forest, open.local_data(), open.local_size(), sample.data()});
  std::map<Vertex, int> votes = {{kNoVertex, 0}};
  for (const Vertex root : rt.all_gather(sample.to_host())) ++votes[root];
  return std::max_element(votes.begin(), votes.end(), [](auto a, auto b) { return a.second < b.second; })
      ->first;
}

/// Lets each leader skip to its grandparent until that is a root. Returns false if no tree was hooked.
bool flatten(scree::Runtime& rt, const Forest& forest, const VertexList& leading) {
  const size_t n = leading.local_size();
  if (rt.reduce(n, scree::Op::sum, Compare{forest, leading.local_data(), false}) == 0) return false;
  do {
    rt.for_each(
        n, LookUp<Vertex>{leading.local_data(), forest.roots, forest.parents, forest.parents.local_data()});
  } while (rt.reduce(n, scree::Op::sum, Compare{forest, leading.local_data(), true}) != 0);
  return true;
}

}  // namespace

std::vector<uint64_t> components(scree::Runtime& rt, const Graph& graph, const app::Progress& progress) {
  const size_t n = graph.local_vertices();
  auto parents = rt.array<Vertex>(graph.vertices(), graph.layout);
  auto leaders = rt.buffer<uint32_t>(n), roots = rt.buffer<Vertex>(n), last_met = rt.buffer<Vertex>(n);
  last_met.fill(kNoVertex);
  const Forest forest{graph.ref(), leaders.data(), parents.ref(), roots.data(), last_met.data()};
  VertexList open = vertex_list(rt, graph), leading = vertex_list(rt, graph), active = vertex_list(rt, graph);

  progress("joining components by a sample");
  rt.local_for(n, StandAlone{leaders.data()});
  rt.for_each(n, JoinLocally{forest, open.ref()});
  rt.for_each(n, Plant{forest, leading.ref()});
  for (int round = 0; round < 2; ++round) {
    rt.for_each(open.local_size(), HookRemoteSample{forest, open.local_data(), giant_root(rt, forest, open)},
                Hook{forest});
    flatten(rt, forest, leading);
  }

  VertexSet in_giant(rt, forest.graph);
  Arcs arcs(rt, forest.graph);
  int round = 0;
  do {
    progress("joining components, round " + std::to_string(++round));
    const Vertex giant = giant_root(rt, forest, open);
    // An edge that leaves the giant is seen from its other end too. A directed arc is not, so there the
    // giant's vertices go through their arcs, and pass over those that stay within it.
    if (!graph.undirected) {
      in_giant.clear();
      rt.local_for(n, NoteGiant{forest, giant, in_giant.ref()});
      in_giant.share();
    }
    active.clear();
    rt.for_each(open.local_size(),
                ListActive{forest, open.local_data(), graph.undirected ? giant : kNoVertex, active.ref()});
    arcs.leaving(active).for_each(HookArc{Hook{forest}, giant, in_giant.ref()}, Hook{forest});
  } while (flatten(rt, forest, leading));

  auto labels = rt.buffer<uint64_t>(n);
  rt.for_each(leading.local_size(),
              LookUp<uint64_t>{leading.local_data(), labels.data(), graph.ids.ref(), roots.data()});
  rt.local_for(n, FollowLeader{leaders.data(), labels.data()});
  return labels.to_host();
}

}  // namespace graph
