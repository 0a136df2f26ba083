// These are the steps that several of the algorithms take.
#pragma once

#include "graph/algorithms.hpp"

namespace graph {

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

inline constexpr uint32_t kNoDepth = UINT32_MAX;

/// Runs on the PE that owns the vertex, and lists it for a search's next level if it is new.
struct Visit {
  struct Message {
    Vertex vertex;
  };
  GraphRef graph;
  uint32_t* depths;
  uint32_t depth;
  VertexListRef next;

  template <class Ctx>
  SCREE_FN void operator()(Ctx& ctx, const Message& message) const {
    const uint32_t j = graph.local(message.vertex);
    if (peek(depths + j) > depth && scree::atomic_min(depths + j, depth) > depth) ctx.push(next, ctx.pe(), j);
  }
};

inline std::vector<uint64_t> widened(const scree::Buffer<uint32_t>& depths) {
  std::vector<uint64_t> values;
  values.reserve(depths.size());
  for (const uint32_t depth : depths.to_host()) values.push_back(depth == kNoDepth ? kUnreachedDepth : depth);
  return values;
}

/// Returns a vertex's PageRank, from the sum of the shares that it was given.
struct Rank {
  double base, damping;

  SCREE_FN double operator()(double sum) const { return base + damping * sum; }

  /// The vertices without arcs have the rank `stranded` together, of which all `n` get an equal part.
  void spread(double stranded, double n) { base = (1 - damping + damping * stranded) / n; }

  std::vector<double> of_all(std::vector<double> sums) const {
    for (double& sum : sums) sum = (*this)(sum);
    return sums;
  }
};

/// Turns a vertex's sum into the share for each of its arcs. Returns its rank if it has no arc to take that.
struct ShareOut {
  GraphRef graph;
  const uint32_t* degrees;  // It is null if the rows have the arcs that leave the vertices.
  Rank rank_of;
  double *sums, *shares;

  SCREE_FN double operator()(size_t j) const {
    const double rank = rank_of(sums[j]);
    const uint32_t degree = degrees != nullptr ? degrees[j] : graph.degree(j);
    sums[j] = 0;
    if (degree == 0) return rank;
    shares[j] = rank / degree;
    return 0;
  }
};

}  // namespace graph
