// Loops over the arcs that leave some of a PE's vertices. The arcs are dealt out evenly, so however skewed
// the degrees are, every lane of a GPU has the same work, and warps send together.
#pragma once

#include <algorithm>

#include <scree/graph/graph.hpp>

namespace scree::detail {

/// Cuts the arcs of some vertices into stretches of `grain`, one for each iteration of a loop.
struct ArcStretches {
  const u32* vertices;  // This is null for all vertices.
  const u32* before;    // The earlier vertices have so many arcs.
  const u32* offsets;
  u32 size, arcs, grain;

  std::size_t count() const { return (std::size_t{arcs} + grain - 1) / grain; }

  /// Calls `visit(j, first, end)` for each vertex's arcs within stretch `i`.
  template <class Visit>
  SCREE_INLINE void for_each_row(std::size_t i, const Visit& visit) const {
    const auto start = static_cast<u32>(i * grain);
    u32 k = vertex_with(start), j = vertex(k), first = offsets[j] + (start - before[k]);
    for (u32 left = lesser(arcs - start, grain);; j = vertex(++k), first = offsets[j]) {
      const u32 length = lesser(offsets[j + 1] - first, left);
      if (length != 0) visit(j, first, first + length);
      if ((left -= length) == 0) return;
    }
  }

  SCREE_INLINE u32 vertex(u32 k) const { return vertices != nullptr ? vertices[k] : k; }

  SCREE_INLINE u32 vertex_with(u32 arc) const {
    u32 k = 0;
    for (u32 range = size; range > 1; range -= range / 2) k += before[k + range / 2] <= arc ? range / 2 : 0;
    return k;
  }
};

template <class Body>
struct EachArc {
  ArcStretches stretches;
  Body body;

  template <class Ctx>
  SCREE_FN void operator()(Ctx& ctx, std::size_t i) const {
    stretches.for_each_row(i, [this, &ctx](u32 j, u32 first, u32 end) {
      for (u32 arc = first; arc < end; ++arc) body(ctx, j, arc);
    });
  }
};

template <class Body>
struct EachArcLocally {
  ArcStretches stretches;
  Body body;

  SCREE_FN void operator()(std::size_t i) const {
    stretches.for_each_row(i, [this](u32 j, u32 first, u32 end) {
      for (u32 arc = first; arc < end; ++arc) body(j, arc);
    });
  }
};

template <class T, class Term>
struct AddUpArcs {
  ArcStretches stretches;
  T* sums;
  Term term;

  SCREE_FN void operator()(std::size_t i) const {
    stretches.for_each_row(i, [this](u32 j, u32 first, u32 end) {
      // Two sums halve the chain of additions that wait for each other.
      T even = 0, odd = 0;
      std::size_t arc = first;
      for (; arc + 1 < end; arc += 2) {
        even += term(j, static_cast<u32>(arc));
        odd += term(j, static_cast<u32>(arc + 1));
      }
      if (arc < end) even += term(j, static_cast<u32>(arc));
      atomic_add(sums + j, even + odd);
    });
  }
};

struct DegreeOfListed {
  const u32 *offsets, *vertices;

  SCREE_FN u32 operator()(std::size_t k) const { return offsets[vertices[k] + 1] - offsets[vertices[k]]; }
};

}  // namespace scree::detail

namespace scree::graph {

/// A PE pushes its own vertices here, by their local indices.
using VertexList = Bag<std::uint32_t>;
using VertexListRef = BagRef<std::uint32_t>;

/// Collective. Returns an empty list with room for each of this PE's vertices.
inline VertexList vertex_list(Runtime& rt, const Graph& graph) {
  VertexList list = rt.bag<std::uint32_t>();
  rt.collectively([&] { list.reserve(graph.local_vertices()); });
  return list;
}

/// Stands for some of this PE's arcs, and at first for all. The `Compiler` parameters keep nvcc's version of
/// a call apart from a plain compiler's.
class Arcs {
 public:
  /// If a body sends for few of its arcs, several to a lane give a GPU's block more to put in one record.
  Arcs(Runtime& rt, const GraphRef& graph, std::uint32_t arcs_per_lane = 1)
      : rt_(rt),
        local_vertices_(static_cast<std::uint32_t>(graph.ids.local_size())),
        chosen_{nullptr, graph.offsets, graph.offsets, local_vertices_, graph.local_arcs, arcs_per_lane} {}

  /// Chooses the arcs that leave these vertices. None may be listed twice, and the list must stay as it is
  /// while the arcs are in use.
  template <class Compiler = detail::ThisCompiler>
  Arcs& leaving(const VertexList& vertices) {
    if (vertices.local_size() > local_vertices_)
      throw InputError("scree: Arcs::leaving() was given a list that has a vertex more than once");
    if (before_.size() == 0) before_ = rt_.buffer<std::uint32_t>(local_vertices_);
    chosen_.vertices = vertices.local_data();
    chosen_.before = before_.data();
    chosen_.size = static_cast<std::uint32_t>(vertices.local_size());
    chosen_.arcs = rt_.local_scan(chosen_.size, detail::DegreeOfListed{chosen_.offsets, chosen_.vertices},
                                  before_.data());
    return *this;
  }

  std::size_t local_size() const { return chosen_.arcs; }

  /// Collective. Runs `body(ctx, j, arc)` in one epoch with `handlers`.
  template <class Body, class... Handlers, class Compiler = detail::ThisCompiler>
  void for_each(Body body, Handlers... handlers) const {
    const detail::ArcStretches cut = stretches(1);
    rt_.for_each(cut.count(), detail::EachArc<Body>{cut, body}, handlers...);
  }

  /// Runs `body(j, arc)`, as Runtime::local_for does.
  template <class Body, class Compiler = detail::ThisCompiler>
  void local_for(Body body) const {
    const detail::ArcStretches cut = stretches(1);
    rt_.local_for(cut.count(), detail::EachArcLocally<Body>{cut, body});
  }

  /// Adds `term(j, arc)` to `sums[j]`, in a local loop.
  template <class T, class Term, class Compiler = detail::ThisCompiler>
  void add_up(T* sums, Term term) const {
    const detail::ArcStretches cut = stretches(16);  // A lane sums these by itself, which spares atomics.
    rt_.local_for(cut.count(), detail::AddUpArcs<T, Term>{cut, sums, term});
  }

 private:
  /// A CPU worker has no lanes to keep in step, and does better with one search for many arcs.
  detail::ArcStretches stretches(std::uint32_t least_per_lane) const {
    detail::ArcStretches cut = chosen_;
    cut.grain = std::max(cut.grain, rt_.backend() == Backend::cuda ? least_per_lane : 2048);
    return cut;
  }

  Runtime& rt_;
  std::uint32_t local_vertices_;
  detail::ArcStretches chosen_;
  Buffer<std::uint32_t> before_;
};

}  // namespace scree::graph
