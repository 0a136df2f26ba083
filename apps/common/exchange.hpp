// Moves host data between PEs while input is loaded and results are written.
#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

#include <scree/runtime.hpp>

namespace app {

/// Takes each item of a list to a PE of its own, and can bring back an answer. Every call is collective.
class Exchange {
 public:
  /// Item i, of `count`, is for PE `pe_of(i)`.
  template <class PeOf>
  Exchange(scree::Runtime& rt, std::size_t count, const PeOf& pe_of)
      : rt_(rt), counts_(rt.n_pes()), places_(count) {
    for (std::size_t i = 0; i < count; ++i) ++counts_[places_[i] = pe_of(i)];
    std::vector<std::size_t> next(counts_.size());
    std::exclusive_scan(counts_.begin(), counts_.end(), next.begin(), std::size_t{0});
    for (std::size_t& place : places_) place = next[place]++;
  }

  /// Returns the items that the PEs have for this one.
  template <class T>
  std::vector<T> send(const std::vector<T>& items) const {
    std::vector<T> by_pe(items.size());
    for (std::size_t i = 0; i < items.size(); ++i) by_pe[places_[i]] = items[i];
    return rt_.all_to_all(by_pe, counts_);
  }

  /// Takes an answer for each item that send() returned, and returns those to this PE's own items.
  template <class T>
  std::vector<T> answer(const std::vector<T>& answers) const {
    const std::vector<std::size_t> asked =
        rt_.all_to_all(counts_, std::vector<std::size_t>(counts_.size(), 1));
    const std::vector<T> by_pe = rt_.all_to_all(answers, asked);
    std::vector<T> own(by_pe.size());
    for (std::size_t i = 0; i < own.size(); ++i) own[i] = by_pe[places_[i]];
    return own;
  }

 private:
  scree::Runtime& rt_;
  std::vector<std::size_t> counts_, places_;
};

/// Collective. Returns all PEs' items on PE 0, in the order of the PEs, and none elsewhere.
template <class Range>
auto gather_on_first(scree::Runtime& rt, const Range& items) {
  std::vector<std::size_t> counts(rt.n_pes());
  counts[0] = std::size(items);
  return rt.all_to_all(items, counts);
}

/// Numbers things that the PEs come upon in turns: PE 0's first, then PE 1's, and so on in each turn.
class Tally {
 public:
  /// Collective. Counts this PE's things of one turn, and returns how many come before them.
  std::uint64_t add(scree::Runtime& rt, std::uint64_t count) {
    const std::vector<std::uint64_t> counts = rt.all_gather(count);
    const std::uint64_t before = std::accumulate(counts.begin(), counts.begin() + rt.pe(), total_);
    total_ = std::accumulate(counts.begin() + rt.pe(), counts.end(), before);
    return before;
  }
  std::uint64_t total() const { return total_; }

 private:
  std::uint64_t total_ = 0;
};

}  // namespace app
