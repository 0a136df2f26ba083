// Jones and Plassmann's coloring: a vertex chooses once all its neighbours of higher priority have. The
// result is that of a serial greedy coloring in the order of priority, on any number of PEs.
#include "graph/algorithms.hpp"
#include "graph/frontier.hpp"

namespace graph {
namespace {

struct Coloring {
  GraphRef graph;
  std::int32_t* waiting;  // It counts the neighbours still to choose first, and later goes below 0.
  uint32_t* taken;        // A vertex has a bit here for each color below its degree.
  WorklistRef ready;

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

  template <class Ctx>
  SCREE_FN void operator()(Ctx& /*ctx*/, const Message& message) const {
    const size_t j = state.graph.local(message.vertex);
    if (!hears_colors) {
      if (message.news > state.priority(j)) scree::atomic_add(state.waiting + j, 1);
      return;
    }
    const auto color = static_cast<uint32_t>(message.news);
    if (color < state.graph.degree(j)) scree::atomic_or(state.word(j, color), state.bit(j, color));
    if (scree::atomic_add(state.waiting + j, -1) == 1) state.ready.push(j);
  }
};

struct OfferPriority {
  Coloring state;
  FrontierRef<uint64_t> frontier;

  SCREE_FN void operator()(scree::Context<>& /*ctx*/, size_t j) const { frontier.push(j, state.priority(j)); }
};

struct FindFirst {
  Coloring state;

  SCREE_FN void operator()(scree::Context<>& /*ctx*/, size_t j) const {
    if (state.waiting[j] == 0) state.ready.push(j);
  }
};

struct ChooseColor {
  Coloring state;
  uint64_t* colors;
  FrontierRef<uint64_t> frontier;

  SCREE_FN void operator()(scree::Context<>& /*ctx*/, size_t i) const {
    const uint32_t j = state.ready.items[i];
    uint32_t color = 0;
    while (color < state.graph.degree(j) && (*state.word(j, color) & state.bit(j, color)) != 0) ++color;
    colors[j] = color;
    frontier.push(j, color);
  }
};

}  // namespace

std::vector<uint64_t> color(scree::Runtime& rt, const Graph& graph, const app::Progress& progress) {
  const size_t n = graph.local_vertices();
  auto colors = rt.buffer<uint64_t>(n);
  auto waiting = rt.buffer<std::int32_t>(n);
  auto taken = rt.buffer<uint32_t>(graph.targets.size() / 32 + 1);
  Worklist ready(rt, graph);
  Frontier<uint64_t> frontier(rt, graph);
  const Coloring state{graph.ref(), waiting.data(), taken.data(), ready.ref()};

  rt.for_each(n, OfferPriority{state, frontier.ref()});
  frontier.expand(rt, TellTarget<Listen>{graph.ref()}, Listen{state, false});
  rt.for_each(n, FindFirst{state});
  for (size_t colored = 0; colored < graph.vertices();) {
    progress("colored " + std::to_string(colored) + " of " + std::to_string(graph.vertices()));
    const size_t count = ready.take();
    rt.for_each(count, ChooseColor{state, colors.data(), frontier.ref()});
    frontier.expand(rt, TellTarget<Listen>{graph.ref()}, Listen{state, true});
    colored += rt.all_reduce(count, scree::Op::sum);
  }
  return colors.to_host();
}

}  // namespace graph
