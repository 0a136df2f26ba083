// Collects the few items of a local range that are wanted, so that the next loop has no idle lanes.
#pragma once

#include <cstddef>
#include <utility>

#include <scree/scree.hpp>

namespace kmer {

/// A Source has `bool wants(i)` and `item(i)`. No call is collective.
template <class Source>
class Selection {
 public:
  using Item = decltype(std::declval<Source>().item(0));

  Selection(scree::Runtime& rt, std::size_t n, const Source& source)
      : rt_(rt), source_(source), starts_(rt.buffer<std::size_t>(n / kChunk + 2)) {
    size_ = rt.local_scan(starts_.size(), CountChunk{source, n}, starts_.data());
  }

  std::size_t size() const { return size_; }

  scree::Buffer<Item> items() const {
    auto items = rt_.buffer<Item>(size_);
    rt_.local_for(starts_.size() - 1, CopyChunk{source_, starts_.data(), items.data()});
    return items;
  }

  // The loops' bodies are public because nvcc makes no kernel of a private type.
  static constexpr std::size_t kChunk = 32;

  struct CountChunk {
    Source source;
    std::size_t n;

    SCREE_FN std::size_t operator()(std::size_t chunk) const {
      std::size_t count = 0;
      const std::size_t end = (chunk + 1) * kChunk < n ? (chunk + 1) * kChunk : n;
      for (std::size_t i = chunk * kChunk; i < end; ++i) count += source.wants(i) ? 1 : 0;
      return count;
    }
  };

  struct CopyChunk {
    Source source;
    const std::size_t* starts;
    Item* items;

    /// An item that is not wanted is overwritten by the next, which costs less than a branch.
    SCREE_FN void operator()(std::size_t chunk) const {
      for (std::size_t i = chunk * kChunk, to = starts[chunk], end = starts[chunk + 1]; to < end; ++i) {
        items[to] = source.item(i);
        to += source.wants(i) ? 1 : 0;
      }
    }
  };

 private:
  scree::Runtime& rt_;
  Source source_;
  scree::Buffer<std::size_t> starts_;
  std::size_t size_ = 0;
};

}  // namespace kmer
