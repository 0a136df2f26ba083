// The vertices that have something to tell their neighbours, and a loop over their arcs with a lane per arc.
// However skewed the degrees are, every lane then has the same work, and warps send together.
#pragma once

#include "common/kernels.hpp"
#include "graph/graph.hpp"

namespace graph {

/// This is a handle on a Frontier for kernels and handlers.
template <class Value>
struct FrontierRef {
  struct Entry {
    uint32_t arcs_before;  // Earlier entries have so many.
    uint32_t first_arc;
    Value value;
  };

  const uint32_t* offsets;
  Entry* entries;
  uint64_t* totals;  // The upper half counts entries, and the lower half their arcs.

  /// Adds this PE's vertex `j`, which must not be in the frontier yet.
  SCREE_FN void push(size_t j, Value value) const {
    const uint32_t degree = offsets[j + 1] - offsets[j];
    if (degree == 0) return;
    // One atomic draws both the entry's place and its sum of degrees, so the sums ascend without a scan.
    const uint64_t before = scree::atomic_add(totals, uint64_t{1} << 32 | degree);
    entries[before >> 32] = {static_cast<uint32_t>(before), offsets[j], value};
  }
};

/// Iteration i calls `body(ctx, value, arc)` for `grain` arcs of a frontier, from arc i * grain on.
template <class Value, class Body>
struct EachArc {
  const typename FrontierRef<Value>::Entry* entries;
  uint32_t size, arcs, grain;
  Body body;

  template <class Ctx>
  SCREE_FN void operator()(Ctx& ctx, size_t i) const {
    auto at = static_cast<uint32_t>(i * grain);
    const uint32_t end = arcs - at > grain ? at + grain : arcs;
    for (uint32_t k = entry_with(at); at < end; ++at) {
      if (k + 1 < size && entries[k + 1].arcs_before == at) ++k;
      body(ctx, entries[k].value, entries[k].first_arc + (at - entries[k].arcs_before));
    }
  }

  SCREE_FN uint32_t entry_with(uint32_t arc) const {
    uint32_t low = 0;
    for (uint32_t high = size; high - low > 1;) {
      const uint32_t middle = low + (high - low) / 2;
      (entries[middle].arcs_before <= arc ? low : high) = middle;
    }
    return low;
  }
};

/// This body sends a Message with an arc's target and a vertex's value to the PE of that target.
template <class Handler>
struct TellTarget {
  GraphRef graph;

  template <class Value>
  SCREE_FN void operator()(scree::Context<Handler>& ctx, Value value, uint32_t arc) const {
    const Vertex target = graph.targets[arc];
    ctx.send(graph.owner(target), typename Handler::Message{target, value});
  }
};

/// Holds this PE's vertices in a frontier, each with a value for its arcs to carry.
template <class Value>
class Frontier {
 public:
  Frontier(scree::Runtime& rt, const Graph& graph)
      : offsets_(graph.offsets.data()),
        entries_(rt.buffer<typename FrontierRef<Value>::Entry>(graph.local_vertices())),
        totals_(rt.buffer<uint64_t>(1)) {}

  FrontierRef<Value> ref() const { return {offsets_, entries_.data(), totals_.data()}; }

  /// Collective. Runs `body(ctx, value, arc)` for every arc that leaves the frontier, in one epoch with
  /// `handlers`, which may not push to it. Empties the frontier, and returns the arcs that it had on this PE.
  template <class Body, class... Handlers>
  uint64_t expand(scree::Runtime& rt, Body body, Handlers... handlers) {
    const uint64_t totals = app::take(totals_);
    const auto size = static_cast<uint32_t>(totals >> 32), arcs = static_cast<uint32_t>(totals);

    // A CPU worker has no lanes to keep in step, and does better with one search for many arcs.
    const uint32_t grain = rt.backend() == scree::Backend::cuda ? 1 : 256;
    auto epoch = rt.epoch(handlers...);
    epoch.for_each((size_t{arcs} + grain - 1) / grain,
                   EachArc<Value, Body>{entries_.data(), size, arcs, grain, body});
    epoch.finish();
    return arcs;
  }

 private:
  const uint32_t* offsets_;
  scree::Buffer<typename FrontierRef<Value>::Entry> entries_;
  scree::Buffer<uint64_t> totals_;
};

struct WorklistRef {
  uint32_t* items;  // These are local indices.
  uint32_t* size;

  /// `j` must not be in the list yet.
  SCREE_FN void push(size_t j) const { items[scree::atomic_add(size, 1)] = static_cast<uint32_t>(j); }
};

/// Kernels and handlers append this PE's vertices to it.
class Worklist {
 public:
  Worklist(scree::Runtime& rt, const Graph& graph)
      : items_(rt.buffer<uint32_t>(graph.local_vertices())), size_(rt.buffer<uint32_t>(1)) {}

  WorklistRef ref() const { return {items_.data(), size_.data()}; }

  /// Empties the list, and returns how many items it had. They can be read until the next push.
  size_t take() { return app::take(size_); }

 private:
  scree::Buffer<uint32_t> items_, size_;
};

template <class Handler>
struct CallHandler {
  Handler handler;
  typename Handler::Message message;

  SCREE_FN void operator()(scree::Context<>& ctx, size_t /*i*/) const { handler(ctx, message); }
};

/// Collective. Runs the handler once, on the PE that owns the message's vertex.
template <class Handler>
void start_at(scree::Runtime& rt, const GraphRef& graph, const Handler& handler,
              const typename Handler::Message& message) {
  rt.for_each(graph.owner(message.vertex) == rt.pe() ? 1 : 0, CallHandler<Handler>{handler, message});
}

}  // namespace graph
