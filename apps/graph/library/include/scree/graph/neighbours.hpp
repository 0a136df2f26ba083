// Numbers the different targets of a PE's arcs, its own vertices among them. A kernel can then keep a value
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

struct RankTarget {
  const u32* targets;
  VertexRanks ranks;
  u32* slots;

  SCREE_FN void operator()(std::size_t arc) const { slots[arc] = ranks.of(targets[arc]); }
};

template <class T>
struct FetchNeighbour {
  const u32* vertices;
  ArrayRef<T> values;
  OwnElements own;
  T* copy;

  SCREE_FN void operator()(Context<>& ctx, std::size_t slot) const {
    const u32 v = vertices[slot];
    if (!own.include(values, v)) return ctx.get_into(copy + slot, values, v);
    copy[slot] = values.local_data()[own.place(values, v)];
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

/// A neighbour's number is its *slot*. The slots are in the order of the vertices.
class Neighbours {
 public:
  template <class Compiler = detail::ThisCompiler>
  Neighbours(Runtime& rt, const GraphRef& graph)
      : rt_(rt), slots_(rt.buffer<std::uint32_t>(graph.local_arcs)) {
    const VertexSet set(rt, graph);
    rt.local_for(graph.local_arcs, detail::InsertTarget{graph.targets, set.ref()});
    const auto before = rt.buffer<std::uint32_t>((graph.ids.size() + 31) / 32);
    vertices_ =
        rt.buffer<Vertex>(rt.local_scan(before.size(), detail::CountMembers{set.ref().words}, before.data()));
    const detail::VertexRanks ranks{set.ref().words, before.data()};
    rt.local_for(before.size(), detail::ListMembers{ranks, vertices_.data()});
    rt.local_for(graph.local_arcs, detail::RankTarget{graph.targets, ranks, slots_.data()});
  }

  std::size_t size() const { return vertices_.size(); }
  /// These give kernels the slot of each arc's target, and the vertex in each slot.
  const std::uint32_t* slots() const { return slots_.data(); }
  const Vertex* vertices() const { return vertices_.data(); }

  /// Collective. Sets `copy[slot]` to the neighbour's element of `values`.
  template <class T, class Compiler = detail::ThisCompiler>
  void fetch(Buffer<T>& copy, const Array<T>& values) const {
    rt_.for_each(
        checked(copy.size()),
        detail::FetchNeighbour<T>{vertices(), values.ref(), detail::OwnElements(values.ref()), copy.data()});
  }

  /// Collective. Adds `parts[slot]` to the neighbour's element of `values`.
  template <class T, class Compiler = detail::ThisCompiler>
  void add(Array<T>& values, const Buffer<T>& parts) const {
    rt_.for_each(checked(parts.size()), detail::AddToNeighbour<T>{vertices(), values.ref(), parts.data()});
  }

 private:
  std::size_t checked(std::size_t elements) const {
    if (elements == size()) return elements;
    throw InputError("scree: a buffer of " + std::to_string(elements) + " elements was given for " +
                     std::to_string(size()) + " neighbours");
  }

  Runtime& rt_;
  Buffer<std::uint32_t> slots_;
  Buffer<Vertex> vertices_;
};

}  // namespace scree::graph
