#include "graph/build.hpp"

#include <algorithm>

#include "common/exchange.hpp"
#include "common/failure.hpp"
#include "common/kernels.hpp"
#include "graph/numbering.hpp"

namespace graph {
namespace {

// A row holds one of these for an arc. Only sssp pays for weights, which more than double the room.
struct Target {
  Vertex vertex;

  static Target of(Vertex vertex, double /*weight*/) { return {vertex}; }
  bool operator<(const Target& other) const { return vertex < other.vertex; }
};

struct WeightedTarget {
  Vertex vertex;
  double weight;

  static WeightedTarget of(Vertex vertex, double weight) { return {vertex, weight}; }
  bool operator<(const WeightedTarget& other) const {
    return vertex != other.vertex ? vertex < other.vertex : weight < other.weight;
  }
};

/// Takes arcs to the PEs of their sources, a batch at a time, and makes rows of them there.
template <class To>
class RowBuilder {
 public:
  RowBuilder(scree::Runtime& rt, Graph& graph) : rt_(rt), graph_(graph), ref_(graph.ref()) {}

  void add(Vertex from, Vertex to, double weight) { outgoing_.push_back({from, To::of(to, weight)}); }

  /// Collective. Calls `add_arcs(i)` for each i below this PE's own `count`.
  template <class AddArcs>
  void collect(size_t count, const app::Progress& progress, const AddArcs& add_arcs) {
    constexpr size_t kBatch = 1 << 16;
    const size_t most = rt_.all_reduce(count, scree::Op::max);
    for (size_t first = 0; first < most; first += kBatch) {
      progress(app::text("distributing edges, ", 100 * first / most, '%'));
      for (size_t i = first; i < std::min(first + kBatch, count); ++i) add_arcs(i);
      const app::Exchange exchange(rt_, outgoing_.size(),
                                   [&](size_t i) { return ref_.owner(outgoing_[i].from); });
      batches_.push_back(exchange.send(outgoing_));
      outgoing_.clear();
    }
  }

  /// Collective. Replaces the graph's arcs.
  void finish(const app::Progress& progress) {
    progress("sorting edges");
    rt_.collectively([&] {
      group_by_source();
      drop_repeats();
      upload();
    });
    graph_.arcs = rt_.all_reduce(graph_.targets.size(), scree::Op::sum);
  }

 private:
  struct Arc {
    Vertex from;
    To to;
  };

  /// This is a counting sort. It leaves the start of each row in `offsets_`.
  void group_by_source() {
    size_t arcs = 0;
    for (const std::vector<Arc>& batch : batches_) arcs += batch.size();
    if (arcs > UINT32_MAX)
      throw app::BadInput(app::text("PE ", rt_.pe(), " has ", arcs, " arcs, but the limit is ", UINT32_MAX,
                                    "; use more PEs"));

    offsets_.resize(graph_.local_vertices() + 1);
    for (const std::vector<Arc>& batch : batches_) {
      for (const Arc& arc : batch) ++offsets_[ref_.local(arc.from)];
    }
    std::partial_sum(offsets_.begin(), offsets_.end(), offsets_.begin());
    rows_.resize(arcs);
    for (; !batches_.empty(); batches_.pop_back()) {
      for (const Arc& arc : batches_.back()) rows_[--offsets_[ref_.local(arc.from)]] = arc.to;
    }
  }

  void drop_repeats() {
    auto kept = rows_.begin();
    for (size_t j = 0; j + 1 < offsets_.size(); ++j) {
      const auto begin = rows_.begin() + offsets_[j], end = rows_.begin() + offsets_[j + 1];
      const auto row = kept;
      offsets_[j] = static_cast<uint32_t>(row - rows_.begin());
      std::sort(begin, end);
      for (auto to = begin; to != end; ++to) {
        if (kept == row || kept[-1].vertex != to->vertex) *kept++ = *to;
      }
    }
    rows_.erase(kept, rows_.end());
    offsets_.back() = static_cast<uint32_t>(rows_.size());
  }

  template <class T>
  std::vector<T> column(T To::*member) const {
    std::vector<T> values(rows_.size());
    std::transform(rows_.begin(), rows_.end(), values.begin(), std::mem_fn(member));
    return values;
  }

  void upload() {
    graph_.offsets = rt_.buffer(offsets_);
    graph_.weights = {};
    if constexpr (std::is_same_v<To, WeightedTarget>) graph_.weights = rt_.buffer(column(&To::weight));
    const std::vector<Vertex> targets = column(&To::vertex);
    rows_ = std::vector<To>();
    graph_.targets = rt_.buffer(targets);
  }

  scree::Runtime& rt_;
  Graph& graph_;
  GraphRef ref_;
  std::vector<Arc> outgoing_;
  std::vector<std::vector<Arc>> batches_;
  std::vector<uint32_t> offsets_;
  std::vector<To> rows_;
};

template <class To>
void build_rows(scree::Runtime& rt, const Edges& edges, Graph& graph, const app::Progress& progress) {
  const Numbering vertex_of(rt, edges, graph);
  RowBuilder<To> builder(rt, graph);
  builder.collect(edges.size, progress, [&](size_t i) {
    const io::Edge edge = edges.at(i);
    const Vertex from = vertex_of(edge.from), to = vertex_of(edge.to);
    builder.add(from, to, edge.weight);
    if (edges.undirected) builder.add(to, from, edge.weight);
  });
  builder.finish(progress);
}

}  // namespace

Graph build(scree::Runtime& rt, const Edges& edges, scree::Layout layout, bool with_weights,
            const app::Progress& progress) {
  progress("numbering vertices");
  Graph graph;
  graph.layout = layout;
  graph.undirected = edges.undirected;
  (with_weights ? build_rows<WeightedTarget> : build_rows<Target>)(rt, edges, graph, progress);
  return graph;
}

void make_simple_and_undirected(scree::Runtime& rt, Graph& graph, const app::Progress& progress) {
  RowBuilder<Target> builder(rt, graph);
  {
    const GraphRef ref = graph.ref();
    const std::vector<uint32_t> offsets = graph.offsets.to_host();
    const std::vector<Vertex> targets = std::exchange(graph.targets, {}).to_host();
    size_t j = 0;
    builder.collect(targets.size(), progress, [&](size_t arc) {
      while (offsets[j + 1] <= arc) ++j;
      const Vertex from = ref.vertex(j), to = targets[arc];
      if (from == to) return;
      builder.add(from, to, 1);
      if (!graph.undirected) builder.add(to, from, 1);
    });
  }
  builder.finish(progress);
  graph.undirected = true;
}

double memory_needed(uint64_t vertices, uint64_t arcs, bool with_weights) {
  return 64 * static_cast<double>(vertices) + (with_weights ? 40 : 12) * static_cast<double>(arcs);
}

}  // namespace graph
