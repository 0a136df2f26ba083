// Finds connected components as a forest. A round hooks each tree under the smallest root that an arc leads
// to, and flattens the trees again. That takes O(log n) rounds, where passing labels along arcs takes the
// diameter.
#include "graph/algorithms.hpp"
#include "graph/frontier.hpp"

namespace graph {
namespace {

/// `roots` is a copy of this PE's parents, which stands still while messages change those.
struct Forest {
  scree::ArrayRef<Vertex> parents;
  Vertex* roots;
  uint32_t* changed;
};

struct Plant {
  Forest forest;

  SCREE_FN void operator()(scree::Context<>& /*ctx*/, size_t j) const {
    forest.roots[j] = forest.parents.local_data()[j] = static_cast<Vertex>(forest.parents.global_index(j));
  }
};

struct OfferRoot {
  const Vertex* roots;
  FrontierRef<Vertex> frontier;

  SCREE_FN void operator()(scree::Context<>& /*ctx*/, size_t j) const { frontier.push(j, roots[j]); }
};

/// Runs on the PE of an arc's target, and tells the PE of the larger root, whatever the arc's direction.
struct Hook {
  struct Message {
    Vertex target, root;
  };
  Forest forest;

  template <class Ctx>
  SCREE_FN void operator()(Ctx& ctx, const Message& message) const {
    const Vertex own = forest.roots[forest.parents.local_index(message.target)], other = message.root;
    if (own == other) return;
    ctx.min(forest.parents, own > other ? own : other, own > other ? other : own);
    scree::atomic_or(forest.changed, 1);
  }
};

/// Sets values[j] to array[indices[j]].
template <class T>
struct LookUp {
  T* values;
  scree::ArrayRef<T> array;
  const Vertex* indices;

  SCREE_FN void operator()(scree::Context<>& ctx, size_t j) const {
    ctx.get_into(values + j, array, indices[j]);
  }
};

struct Adopt {
  Forest forest;

  SCREE_FN void operator()(scree::Context<>& /*ctx*/, size_t j) const {
    Vertex& parent = forest.parents.local_data()[j];
    if (parent == forest.roots[j]) return;
    parent = forest.roots[j];
    scree::atomic_or(forest.changed, 1);
  }
};

}  // namespace

std::vector<uint64_t> components(scree::Runtime& rt, const Graph& graph, const app::Progress& progress) {
  const size_t n = graph.local_vertices();
  auto parents = rt.array<Vertex>(graph.vertices(), graph.layout);
  auto roots = rt.buffer<Vertex>(n);
  auto changed = rt.buffer<uint32_t>(1);
  const Forest forest{parents.ref(), roots.data(), changed.data()};
  const auto has_changed = [&] { return rt.all_reduce(app::take(changed), scree::Op::max) != 0; };

  Frontier<Vertex> frontier(rt, graph);
  rt.for_each(n, Plant{forest});
  for (int round = 1;; ++round) {
    progress("joining components, round " + std::to_string(round));
    rt.for_each(n, OfferRoot{roots.data(), frontier.ref()});
    frontier.expand(rt, TellTarget<Hook>{graph.ref()}, Hook{forest});
    if (!has_changed()) break;
    do {  // Each vertex skips to its grandparent.
      rt.for_each(n, LookUp<Vertex>{roots.data(), parents.ref(), parents.local_data()});
      rt.for_each(n, Adopt{forest});
    } while (has_changed());
  }

  auto labels = rt.buffer<uint64_t>(n);
  rt.for_each(n, LookUp<uint64_t>{labels.data(), graph.ids.ref(), roots.data()});
  return labels.to_host();
}

}  // namespace graph
