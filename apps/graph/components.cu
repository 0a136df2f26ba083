// Finds connected components as a forest. A round hooks each tree under the smallest root that an arc leads
// to, and flattens the trees again. That takes O(log n) rounds, where passing labels along arcs takes the
// diameter.
#include "graph/algorithms.hpp"
#include "graph/arcs.hpp"

namespace graph {
namespace {

/// `roots` is a copy of this PE's parents, which stands still while messages change those.
struct Forest {
  scree::ArrayRef<Vertex> parents;
  Vertex* roots;
};

struct Plant {
  Forest forest;

  SCREE_FN void operator()(size_t j) const {
    forest.roots[j] = forest.parents.local_data()[j] = static_cast<Vertex>(forest.parents.global_index(j));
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
    const Vertex own = forest.roots[forest.parents.local_index(message.target)], other = message.root;
    if (own == other) return;
    ctx.min(forest.parents, own > other ? own : other, own > other ? other : own);
  }
};

struct TellRoot {
  GraphRef graph;
  const Vertex* roots;

  SCREE_FN void operator()(scree::Context<Hook>& ctx, uint32_t j, uint32_t arc) const {
    ctx.send(graph.owner(graph.targets[arc]), Hook::Message{graph.targets[arc], roots[j]});
  }
};

struct WasHooked {
  Forest forest;

  SCREE_FN bool operator()(size_t j) const { return forest.parents.local_data()[j] != forest.roots[j]; }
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

/// Returns whether the parent has changed.
struct Adopt {
  Forest forest;

  SCREE_FN bool operator()(size_t j) const {
    const bool changes = WasHooked{forest}(j);
    forest.parents.local_data()[j] = forest.roots[j];
    return changes;
  }
};

}  // namespace

std::vector<uint64_t> components(scree::Runtime& rt, const Graph& graph, const app::Progress& progress) {
  const size_t n = graph.local_vertices();
  auto parents = rt.array<Vertex>(graph.vertices(), graph.layout);
  auto roots = rt.buffer<Vertex>(n);
  const Forest forest{parents.ref(), roots.data()};

  rt.local_for(n, Plant{forest});
  for (int round = 1;; ++round) {
    progress("joining components, round " + std::to_string(round));
    Arcs(rt, graph).from_all(TellRoot{graph.ref(), roots.data()}, Hook{forest});
    if (rt.reduce(n, scree::Op::sum, WasHooked{forest}) == 0) break;
    do {  // Each vertex skips to its grandparent.
      rt.for_each(n, LookUp<Vertex>{roots.data(), parents.ref(), parents.local_data()});
    } while (rt.reduce(n, scree::Op::sum, Adopt{forest}) != 0);
  }

  auto labels = rt.buffer<uint64_t>(n);
  rt.for_each(n, LookUp<uint64_t>{labels.data(), graph.ids.ref(), roots.data()});
  return labels.to_host();
}

}  // namespace graph
