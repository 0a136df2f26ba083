// Jones and Plassmann's coloring: a vertex chooses once all its neighbours of higher priority have. The
// result is that of a serial greedy coloring in the order of priority, on any number of PEs.
#include "graph/algorithms.hpp"
#include "graph/arcs.hpp"

namespace graph {
namespace {

struct Coloring {
  GraphRef graph;
  std::int32_t* waiting;  // It counts the neighbours still to choose first, and later goes below 0.
  uint32_t* taken;        // A vertex has a bit here for each color below its degree.

  SCREE_FN uint64_t priority(size_t j) const { return color_priority(graph.degree(j), graph.vertex(j)); }
  SCREE_FN uint32_t* word(size_t j, uint32_t color) const { return taken + (graph.offsets[j] + color) / 32; }
  SCREE_FN uint32_t bit(size_t j, uint32_t color) const { return 1U << (graph.offsets[j] + color) % 32; }
};

/// Hears a neighbour's priority before the first round, and its color afterwards.
struct Listen {
  struct Message {
    Vertex vertex;
    uint64_t news;
  };
  Coloring state;
  bool hears_colors;
  VerticesRef ready;  // It gets the vertices that may now choose.

  template <class Ctx>
  SCREE_FN void operator()(Ctx& ctx, const Message& message) const {
    const size_t j = state.graph.local(message.vertex);
    if (!hears_colors) {
      if (message.news > state.priority(j)) scree::atomic_add(state.waiting + j, 1);
      return;
    }
    const auto color = static_cast<uint32_t>(message.news);
    if (color < state.graph.degree(j)) scree::atomic_or(state.word(j, color), state.bit(j, color));
    if (scree::atomic_add(state.waiting + j, -1) == 1) ctx.push(ready, ctx.pe(), j);
  }
};

/// Tells an arc's target the color of its source, or without `colors` the priority.
struct Tell {
  Coloring state;
  const uint64_t* colors;

  SCREE_FN void operator()(scree::Context<Listen>& ctx, uint32_t j, uint32_t arc) const {
    const Vertex target = state.graph.targets[arc];
    ctx.send(state.graph.owner(target),
             Listen::Message{target, colors != nullptr ? colors[j] : state.priority(j)});
  }
};

struct FindFirst {
  Coloring state;
  VerticesRef ready;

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

}  // namespace

std::vector<uint64_t> color(scree::Runtime& rt, const Graph& graph, const app::Progress& progress) {
  const size_t n = graph.local_vertices();
  auto colors = rt.buffer<uint64_t>(n);
  auto waiting = rt.buffer<std::int32_t>(n);
  auto taken = rt.buffer<uint32_t>(graph.targets.size() / 32 + 1);
  Vertices ready = no_vertices(rt, graph), next = no_vertices(rt, graph);
  Arcs arcs(rt, graph);
  const Coloring state{graph.ref(), waiting.data(), taken.data()};

  arcs.from_all(Tell{state, nullptr}, Listen{state, false, {}});
  rt.for_each(n, FindFirst{state, ready.ref()});
  for (size_t colored = 0; colored < graph.vertices();) {
    progress("colored " + std::to_string(colored) + " of " + std::to_string(graph.vertices()));
    rt.local_for(ready.local_size(), ChooseColor{state, ready.local_data(), colors.data()});
    arcs.from(ready, Tell{state, colors.data()}, Listen{state, true, next.ref()});
    colored += rt.all_reduce(ready.local_size(), scree::Op::sum);
    std::swap(ready, next);
    next.clear();
  }
  return colors.to_host();
}

}  // namespace graph
