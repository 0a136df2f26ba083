// Numbers a PE's own vertices, and after them the other targets of its arcs. A kernel can then keep a value
// for each in a plain buffer, and a value travels once, however many arcs lead to its vertex.
#pragma once

#include <scree/graph/vertex_set.hpp>

namespace scree::detail {

/// Numbers the members of a set of vertices in their order.
struct VertexRanks {
  const u32* words;
  const u32* before;  // The earlier words have so many members.

  SCREE_INLINE static u32 ones_in(u32 word) {
#ifdef __CUDA_ARCH__
    return static_cast<u32>(__popc(word));
#else
    // For a processor that may lack the instruction, std::popcount is a call of a library.
    word -= word >> 1 & 0x55555555;
    word = (word & 0x33333333) + (word >> 2 & 0x33333333);
    return ((word + (word >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
#endif
  }

  SCREE_INLINE u32 of(u32 v) const { return before[v / 32] + ones_in(words[v / 32] & ((1U << v % 32) - 1)); }
};

struct InsertTarget {
  const u32* targets;
  graph::VertexSetRef set;

  SCREE_FN void operator()(std::size_t arc) const { set.insert(targets[arc]); }
};

struct CountMembers {
  const u32* words;

  SCREE_FN u32 operator()(std::size_t k) const { return VertexRanks::ones_in(words[k]); }
};

struct ListMembers {
  VertexRanks ranks;
  u32* members;

  SCREE_FN void operator()(std::size_t k) const {
    u32* next = members + ranks.before[k];
    for (u32 word = ranks.words[k], v = static_cast<u32>(32 * k); word != 0; word >>= 1, ++v) {
      if ((word & 1U) != 0) *next++ = v;
    }
  }
};

struct RemoveOwn {
  graph::GraphRef graph;
  u32* words;

  SCREE_FN void operator()(std::size_t j) const {
    const u32 v = graph.vertex(j);
    atomic_and(words + v / 32, ~(1U << v % 32));
  }
};

struct ListOwn {
  graph::GraphRef graph;
  u32* vertices;

  SCREE_FN void operator()(std::size_t j) const { vertices[j] = graph.vertex(j); }
};

struct FindSlot {
  graph::GraphRef graph;
  VertexRanks ranks;
  u32* slots;

  SCREE_FN void operator()(std::size_t arc) const {
    // A branch on the owner could not be predicted.
    const u32 v = graph.targets[arc], if_own = 0U - (graph.is_local(v) ? 1U : 0U);
    slots[arc] =
        (graph.local(v) & if_own) | ((static_cast<u32>(graph.ids.local_size()) + ranks.of(v)) & ~if_own);
  }
};

template <class T>
struct CopyOwn {
  const T* values;
  T* copy;

  SCREE_FN void operator()(std::size_t j) const { copy[j] = values[j]; }
};

template <class T>
struct FetchNeighbour {
  const u32* vertices;
  ArrayRef<T> values;
  T* copy;

  SCREE_FN void operator()(Context<>& ctx, std::size_t k) const {
    ctx.get_into(copy + k, values, vertices[k]);
  }
};

template <class T>
struct AddToNeighbour {
  const u32* vertices;
  ArrayRef<T> values;
  const T* parts;

  SCREE_FN void operator()(Context<>& ctx, std::size_t slot) const {
    if (parts[slot] != 0) ctx.add(values, vertices[slot], parts[slot]);
  }
};

}  // namespace scree::detail

namespace scree::graph {

/// A vertex's number here is its *slot*. That of a PE's own vertex is its local index.
class Neighbours {
 public:
  template <class Compiler = detail::ThisCompiler>
  Neighbours(Runtime& rt, const GraphRef& graph)
      : rt_(rt), ids_(graph.ids), slots_(rt.buffer<std::uint32_t>(graph.local_arcs)) {
    const std::size_t own = ids_.local_size();
    const VertexSet remote(rt, graph);
    rt.local_for(graph.local_arcs, detail::InsertTarget{graph.targets, remote.ref()});
    rt.local_for(own, detail::RemoveOwn{graph, remote.ref().words});
    const auto before = rt.buffer<std::uint32_t>((ids_.size() + 31) / 32);
    const detail::VertexRanks ranks{remote.ref().words, before.data()};
    vertices_ = rt.buffer<Vertex>(
        own + rt.local_scan(before.size(), detail::CountMembers{ranks.words}, before.data()));
    rt.local_for(own, detail::ListOwn{graph, vertices_.data()});
    rt.local_for(before.size(), detail::ListMembers{ranks, vertices_.data() + own});
    rt.local_for(graph.local_arcs, detail::FindSlot{graph, ranks, slots_.data()});
  }

  std::size_t size() const { return vertices_.size(); }
  /// These give kernels the slot of each arc's target, and the vertex in each slot.
  const std::uint32_t* slots() const { return slots_.data(); }
  const Vertex* vertices() const { return vertices_.data(); }

  /// Collective. Returns an array with an element for each vertex of the graph. Where the layout allows, this
  /// PE's part is the start of `copy`, so that fetch() need not copy it. The buffer must outlast the array.
  template <class T>
  Array<T> array_within(Buffer<T>& copy) const {
    check(copy.size());
    const detail::Distribution& layout = view_of(ids_).distribution;
    return layout.contiguous() ? rt_.adopt(copy.data(), ids_.local_size())
                               : rt_.array<T>(ids_.size(), Layout::interleaved(layout.page()));
  }

  /// Collective. Sets `copy[slot]` to that vertex's element of `values`, which has the graph's layout.
  template <class T, class Compiler = detail::ThisCompiler>
  void fetch(Buffer<T>& copy, const Array<T>& values) const {
    check(copy.size());
    const std::size_t own = ids_.local_size();
    const detail::Distribution given = view_of(values.ref()).distribution,
                               needed = view_of(ids_).distribution;
    if (values.local_size() != own || given.contiguous() != needed.contiguous() ||
        (!given.contiguous() && given.page() != needed.page()))
      throw InputError(
          "scree: Neighbours::fetch() was given an array that is not laid out like the graph's vertices");
    if (values.local_data() != copy.data())
      rt_.local_for(own, detail::CopyOwn<T>{values.local_data(), copy.data()});
    rt_.for_each(size() - own, detail::FetchNeighbour<T>{vertices() + own, values.ref(), copy.data() + own});
  }

  /// Collective. Adds `parts[slot]` to that vertex's element of `values`.
  template <class T, class Compiler = detail::ThisCompiler>
  void add(Array<T>& values, const Buffer<T>& parts) const {
    check(parts.size());
    rt_.for_each(size(), detail::AddToNeighbour<T>{vertices(), values.ref(), parts.data()});
  }

 private:
  void check(std::size_t elements) const {
    if (elements == size()) return;
    throw InputError("scree: a buffer of " + std::to_string(elements) + " elements was given for " +
                     std::to_string(size()) + " slots");
  }

  Runtime& rt_;
  ArrayRef<std::uint64_t> ids_;
  Buffer<std::uint32_t> slots_;
  Buffer<Vertex> vertices_;
};

}  // namespace scree::graph
