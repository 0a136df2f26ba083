// Jones and Plassmann's coloring: a vertex chooses once all its neighbours of higher priority have. The
// result is that of a serial greedy coloring in the order of priority, on any number of PEs.
#include "graph/algorithms.hpp"

namespace graph {
namespace {

struct Coloring {
  GraphRef graph;
  uint64_t* priorities;
  const uint32_t* slots;
  const uint64_t* neighbours_priorities;
  uint32_t* waiting;  // It counts the neighbours that have still to choose first.
  uint32_t* taken;    // A vertex has a bit here for each color below its degree.

  SCREE_FN bool waits_for(uint32_t j, uint32_t arc) const {
    return neighbours_priorities[slots[arc]] > priorities[j];
  }
  SCREE_FN uint32_t* word(size_t j, uint32_t color) const { return taken + (graph.offsets[j] + color) / 32; }
  SCREE_FN uint32_t bit(size_t j, uint32_t color) const { return 1U << (graph.offsets[j] + color) % 32; }
};

struct SetPriority {
  Coloring state;

  SCREE_FN void operator()(size_t j) const {
    state.priorities[j] = color_priority(state.graph.degree(j), state.graph.vertex(j));
  }
};

struct CountAwaited {
  Coloring state;

  SCREE_FN uint32_t operator()(uint32_t j, uint32_t arc) const { return state.waits_for(j, arc) ? 1 : 0; }
};

struct FindFirst {
  Coloring state;
  VertexListRef ready;

  SCREE_FN void operator()(scree::Context<>& ctx, size_t j) const {
    if (state.waiting[j] == 0) ctx.push(ready, ctx.pe(), j);
  }
};

struct ChooseColor {
  Coloring state;
  const uint32_t* ready;
  uint64_t* colors;

  SCREE_FN void operator()(size_t i) const {
    const uint32_t j = ready[i];
    uint32_t color = 0;
    while (color < state.graph.degree(j) && (*state.word(j, color) & state.bit(j, color)) != 0) ++color;
    colors[j] = color;
  }
};

/// Hears the color of a neighbour that the vertex waits for.
struct Listen {
  struct Message {
    Vertex vertex;
    uint32_t color;
  };
  Coloring state;
  VertexListRef ready;  // It gets the vertices that may now choose.

  template <class Ctx>
  SCREE_FN void operator()(Ctx& ctx, const Message& message) const {
    const uint32_t j = state.graph.local(message.vertex), color = message.color;
    if (color < state.graph.degree(j)) scree::atomic_or(state.word(j, color), state.bit(j, color));
    if (scree::atomic_add(state.waiting + j, -1) == 1) ctx.push(ready, ctx.pe(), j);
  }
};

struct Tell {
  Coloring state;
  const uint64_t* colors;

  SCREE_FN void operator()(scree::Context<Listen>& ctx, uint32_t j, uint32_t arc) const {
    const Vertex target = state.graph.targets[arc];
    if (!state.waits_for(j, arc))
      ctx.send(state.graph.ids, target, Listen::Message{target, static_cast<uint32_t>(colors[j])});
  }
};

}  // namespace

std::vector<uint64_t> color(scree::Runtime& rt, const Graph& graph, const app::Progress& progress) {
  const size_t n = graph.local_vertices();
  const Neighbours neighbours(rt, graph.ref());
  auto priorities = rt.array<uint64_t>(graph.vertices(), graph.layout);
  auto fetched = rt.buffer<uint64_t>(neighbours.size()), colors = rt.buffer<uint64_t>(n);
  auto waiting = rt.buffer<uint32_t>(n), taken = rt.buffer<uint32_t>(graph.targets.size() / 32 + 1);
  VertexList ready = vertex_list(rt, graph), next = vertex_list(rt, graph);
  Arcs arcs(rt, graph.ref());
  const Coloring state{graph.ref(),    priorities.local_data(), neighbours.slots(),
                       fetched.data(), waiting.data(),          taken.data()};

  rt.local_for(n, SetPriority{state});
  neighbours.fetch(fetched, priorities);
  arcs.add_up(waiting.data(), CountAwaited{state});
  rt.for_each(n, FindFirst{state, ready.ref()});
  for (size_t colored = 0; colored < graph.vertices();) {
    progress("colored " + std::to_string(colored) + " of " + std::to_string(graph.vertices()));
    rt.local_for(ready.local_size(), ChooseColor{state, ready.local_data(), colors.data()});
    arcs.leaving(ready).for_each(Tell{state, colors.data()}, Listen{state, next.ref()});
    colored += rt.all_reduce(ready.local_size(), scree::Op::sum);
    std::swap(ready, next);
    next.clear();
  }
  return colors.to_host();
}

}  // namespace graph
