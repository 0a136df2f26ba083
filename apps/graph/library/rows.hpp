// Takes arcs to the PEs of their sources, and makes rows of them there.
//
// A PE keeps what arrives in buckets, each for a range of its vertices. A bucket is small enough to be sorted
// within the cache, and is freed as soon as its rows are made.
#pragma once

#include <algorithm>
#include <bit>
#include <numeric>

#include "common/exchange.hpp"
#include "common/failure.hpp"
#include "common/paged_vector.hpp"
#include "graph/library/build.hpp"

namespace graph {

// An arc is one of these on its way. Only a graph with weights pays for them.
struct PlainArc {
  static constexpr bool kWeighted = false;
  uint32_t from;  // This is a local index on the PE that the arc goes to.
  Vertex to;
};

struct WeightedArc {
  static constexpr bool kWeighted = true;
  uint32_t from;
  Vertex to;
  double weight;
};

/// Says what becomes of the weights of a repeated arc.
enum class Repeats { keep_least, add_up };

template <class Arc>
class RowBuilder {
 public:
  /// The PEs together will add about `arcs`.
  RowBuilder(scree::Runtime& rt, Graph& graph, uint64_t arcs)
      : rt_(rt), graph_(graph), ids_(graph.ids.ref()), outgoing_(rt.n_pes()) {
    constexpr uint64_t kArcsPerBucket = 1 << 15, kMostBuckets = 1 << 10;
    const uint64_t wanted = std::min(arcs / rt.n_pes() / kArcsPerBucket + 1, kMostBuckets);
    row_bits_ = std::bit_width(ids_.local_size() / wanted);
    while (buckets_.size() << row_bits_ < ids_.local_size())
      buckets_.emplace_back(Bucket::Pages::Size::small);
  }

  [[gnu::always_inline]] void add(Vertex from, Vertex to, [[maybe_unused]] double weight) {
    Arc arc{};
    const size_t owner = ids_.owner(from);
    arc.from = static_cast<uint32_t>(ids_.local_index(from));
    arc.to = to;
    if constexpr (Arc::kWeighted) arc.weight = weight;
    outgoing_[owner].push_back(arc);
  }

  /// Collective. Calls `add_arcs(first, end)` for batches of the numbers below this PE's own `count`. The
  /// last batch comes first, so that the caller can free its input as it goes.
  template <class AddArcs>
  void collect(size_t count, const app::Progress& progress, const AddArcs& add_arcs) {
    constexpr size_t kBatch = 1 << 15;
    const size_t most = rt_.all_reduce(count, scree::Op::max);
    std::vector<Arc> arrived;
    for (size_t done = 0; done < most; done += kBatch) {
      progress(app::text("distributing edges, ", 100 * done / most, '%'));
      rt_.collectively([&] {
        keep(arrived);
        if (done < count) add_arcs(count - std::min(done + kBatch, count), count - done);
        keep(outgoing_[rt_.pe()]);
      });
      arrived = exchange();
    }
    rt_.collectively([&] { keep(arrived); });
  }

  /// Collective. Replaces the graph's arcs.
  void finish(Repeats repeats) {
    rt_.collectively([&] {
      offsets_.extend_to(ids_.local_size() + 1);
      for (size_t k = 0; k < buckets_.size(); ++k)
        append_rows(std::move(buckets_[k]), k << row_bits_, repeats);
      targets_.truncate(offsets_.end()[-1]);
      weights_.truncate(offsets_.end()[-1]);
      graph_.offsets = upload(offsets_);
      graph_.targets = upload(targets_);
      graph_.weights = upload(weights_);
    });
    graph_.arcs = rt_.all_reduce(graph_.targets.size(), scree::Op::sum);
  }

 private:
  using Bucket = app::PagedVector<Arc>;

  void keep(std::vector<Arc>& arcs) {
    if ((held_ += arcs.size()) > UINT32_MAX)
      throw app::BadInput(
          app::text("PE ", rt_.pe(), " has more arcs than the limit of ", UINT32_MAX, "; use more PEs"));
    for (const Arc& arc : arcs) buckets_[uint64_t{arc.from} >> row_bits_].push_back(arc);
    arcs.clear();
  }

  std::vector<Arc> exchange() {
    std::vector<size_t> counts;
    by_pe_.clear();
    for (std::vector<Arc>& arcs : outgoing_) {
      counts.push_back(arcs.size());
      by_pe_.insert(by_pe_.end(), arcs.begin(), arcs.end());
      // Sorted input goes to one PE after another, and each would otherwise keep room for a whole batch.
      if (arcs.capacity() > 4 * arcs.size() && outgoing_.size() > 4) arcs = std::vector<Arc>();
      arcs.clear();
    }
    return rt_.all_to_all(by_pe_, counts);
  }

  /// Copies the arcs in the order of `key(arc)`, which is below `keys`, and keeps the order of equals. It
  /// leaves the end of each key's arcs in `ends_`.
  template <class Key>
  void counting_sort(std::span<const Arc> arcs, Arc* __restrict sorted, size_t keys, Key key) {
    ends_.assign(keys, 0);
    uint32_t* __restrict next = ends_.data();
    for (const Arc& arc : arcs) ++next[key(arc)];
    std::exclusive_scan(next, next + keys, next, 0U);
    for (const Arc& arc : arcs) sorted[next[key(arc)]++] = arc;
  }

  void append_rows(Bucket bucket, size_t first_row, Repeats repeats) {
    spare_.extend_to(bucket.size());
    Arc *arcs = bucket.data(), *sorted = spare_.data();
    const size_t rows = std::min(size_t{1} << row_bits_, ids_.local_size() - first_row);
    // Long rows are sorted all at once by the digits of their targets, and short ones each by itself.
    const bool by_digits = bucket.size() > 8 * rows;
    constexpr unsigned kDigitBits = 11, kDigits = 1 << kDigitBits;
    for (unsigned shift = 0; by_digits && ids_.size() >> shift != 0;
         shift += kDigitBits, std::swap(arcs, sorted))
      counting_sort({arcs, bucket.size()}, sorted, kDigits,
                    [=](const Arc& arc) { return (arc.to >> shift) % kDigits; });
    counting_sort({arcs, bucket.size()}, sorted, rows, [=](const Arc& arc) { return arc.from - first_row; });

    size_t kept = offsets_[first_row];
    targets_.extend_to(kept + bucket.size());
    if constexpr (Arc::kWeighted) weights_.extend_to(kept + bucket.size());
    for (size_t row = 0; row < rows; ++row) {
      const std::span<Arc> own(sorted + (row == 0 ? 0 : ends_[row - 1]), sorted + ends_[row]);
      if (!by_digits)
        std::sort(own.begin(), own.end(), [](const Arc& a, const Arc& b) { return a.to < b.to; });
      kept = append_row(own, kept, repeats);
      offsets_[first_row + row + 1] = static_cast<uint32_t>(kept);
    }
  }

  /// Stores each target once, after the `kept` arcs that there are, and returns their new number.
  size_t append_row(std::span<const Arc> row, size_t kept, [[maybe_unused]] Repeats repeats) {
    for (size_t k = 0; k < row.size(); ++k) {
      if (k == 0 || row[k].to != row[k - 1].to) {
        if constexpr (Arc::kWeighted) weights_[kept] = row[k].weight;
        targets_[kept++] = row[k].to;
      } else if constexpr (Arc::kWeighted) {
        double& weight = weights_[kept - 1];
        weight = repeats == Repeats::add_up ? weight + row[k].weight : std::min(weight, row[k].weight);
      }
    }
    return kept;
  }

  template <class T>
  scree::Buffer<T> upload(app::PagedVector<T>& values) const {
    scree::Buffer<T> buffer = rt_.buffer(std::span(values.data(), values.size()));
    values = app::PagedVector<T>();
    return buffer;
  }

  scree::Runtime& rt_;
  Graph& graph_;
  scree::ArrayRef<uint64_t> ids_;
  std::vector<std::vector<Arc>> outgoing_;  // Each PE has a list.
  std::vector<Arc> by_pe_;
  unsigned row_bits_ = 0;  // A bucket has the rows whose indices differ in these low bits only.
  std::vector<Bucket> buckets_;
  Bucket spare_;
  std::vector<uint32_t> ends_;
  uint64_t held_ = 0;
  app::PagedVector<uint32_t> offsets_;
  app::PagedVector<Vertex> targets_;
  app::PagedVector<double> weights_;
};

}  // namespace graph
