// Loops over the arcs that leave some of a PE's vertices, with a lane for each arc. However skewed the
// degrees are, every lane then has the same work, and warps send together.
#pragma once

#include "graph/graph.hpp"

namespace graph {

/// A PE pushes its own vertices here, by their local indices.
using Vertices = scree::Bag<uint32_t>;
using VerticesRef = scree::BagRef<uint32_t>;

/// Collective. Returns an empty bag with room for each of this PE's vertices.
inline Vertices no_vertices(scree::Runtime& rt, const Graph& graph) {
  Vertices bag = rt.bag<uint32_t>();
  rt.collectively([&] { bag.reserve(graph.local_vertices()); });
  return bag;
}

/// Iteration i calls `body(ctx, j, arc)` for `grain` of the vertices' arcs, from their arc i * grain on.
template <class Body>
struct EachArc {
  const uint32_t* vertices;  // This is null for all vertices.
  const uint32_t* before;    // The earlier vertices have so many arcs.
  const uint32_t* offsets;
  uint32_t size, arcs, grain;
  Body body;

  template <class Ctx>
  SCREE_FN void operator()(Ctx& ctx, size_t i) const {
    auto at = static_cast<uint32_t>(i * grain);
    const uint32_t end = arcs - at > grain ? at + grain : arcs;
    for (uint32_t k = vertex_with(at); at < end; ++k) {
      const uint32_t j = vertices != nullptr ? vertices[k] : k;
      for (uint32_t arc = offsets[j] + (at - before[k]), last = offsets[j + 1]; arc < last && at < end;
           ++arc, ++at)
        body(ctx, j, arc);
    }
  }

  SCREE_FN uint32_t vertex_with(uint32_t arc) const {
    uint32_t low = 0;
    for (uint32_t high = size; high - low > 1;) {
      const uint32_t middle = low + (high - low) / 2;
      (before[middle] <= arc ? low : high) = middle;
    }
    return low;
  }
};

struct DegreeOf {
  GraphRef graph;
  const uint32_t* vertices;

  SCREE_FN uint32_t operator()(size_t k) const { return graph.degree(vertices[k]); }
};

/// Each call is collective, and runs `body(ctx, j, arc)` in one epoch with `handlers`.
class Arcs {
 public:
  Arcs(scree::Runtime& rt, const Graph& graph) : rt_(rt), graph_(graph) {}

  template <class Body, class... Handlers>
  void from_all(Body body, Handlers... handlers) {
    run(nullptr, graph_.offsets.data(), graph_.local_vertices(), graph_.targets.size(), body, handlers...);
  }

  /// No vertex may be in the bag twice. Returns the number of their arcs on this PE.
  template <class Body, class... Handlers>
  uint64_t from(const Vertices& vertices, Body body, Handlers... handlers) {
    if (before_.size() == 0) before_ = rt_.buffer<uint32_t>(graph_.local_vertices());
    const uint32_t arcs =
        rt_.local_scan(vertices.local_size(), DegreeOf{graph_.ref(), vertices.local_data()}, before_.data());
    run(vertices.local_data(), before_.data(), vertices.local_size(), arcs, body, handlers...);
    return arcs;
  }

 private:
  template <class Body, class... Handlers>
  void run(const uint32_t* vertices, const uint32_t* before, size_t size, size_t arcs, Body body,
           Handlers... handlers) {
    // A CPU worker has no lanes to keep in step, and does better with one search for many arcs.
    const uint32_t grain = rt_.backend() == scree::Backend::cuda ? 1 : 256;
    const EachArc<Body> each{
        vertices, before, graph_.offsets.data(), static_cast<uint32_t>(size), static_cast<uint32_t>(arcs),
        grain,    body};
    rt_.for_each((arcs + grain - 1) / grain, each, handlers...);
  }

  scree::Runtime& rt_;
  const Graph& graph_;
  scree::Buffer<uint32_t> before_;
};

template <class Handler>
struct SendToVertex {
  GraphRef graph;
  typename Handler::Message message;

  SCREE_FN void operator()(scree::Context<Handler>& ctx, size_t /*i*/) const {
    ctx.send(graph.ids, message.vertex, message);
  }
};

/// Collective. Runs the handler once, on the PE that owns the message's vertex.
template <class Handler>
void start_at(scree::Runtime& rt, const GraphRef& graph, const Handler& handler,
              const typename Handler::Message& message) {
  rt.for_each(rt.pe() == 0 ? 1 : 0, SendToVertex<Handler>{graph, message}, handler);
}

}  // namespace graph
