// Moves host data between PEs while input is loaded and results are written.
#pragma once

#include <cstdint>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include <scree/runtime.hpp>

namespace app {

/// Collective. This is Runtime::all_to_all(), and takes strings too.
template <class T>
std::vector<T> all_to_all(scree::Runtime& rt, const std::vector<T>& items,
                          const std::vector<std::size_t>& counts) {
  return rt.all_to_all(items, counts);
}

/// A string travels with a NUL byte at its end, and so may hold none.
inline std::vector<std::string> all_to_all(scree::Runtime& rt, const std::vector<std::string>& items,
                                           const std::vector<std::size_t>& counts) {
  std::string packed;
  std::vector<std::size_t> bytes;
  auto item = items.begin();
  for (const std::size_t count : counts) {
    const std::size_t start = packed.size();
    for (std::size_t k = 0; k < count; ++k) packed.append(*item++) += '\0';
    bytes.push_back(packed.size() - start);
  }
  const std::vector<char> received = rt.all_to_all(std::exchange(packed, {}), bytes);
  std::vector<std::string> strings;
  for (std::size_t at = 0; at < received.size(); at += strings.back().size() + 1)
    strings.emplace_back(&received[at]);
  return strings;
}

/// Collective. This is Runtime::all_gather(), for a few items that may be strings.
template <class T>
std::vector<T> all_gather(scree::Runtime& rt, const std::vector<T>& items) {
  if constexpr (std::is_trivially_copyable_v<T>) {
    return rt.all_gather(items);
  } else {
    std::vector<T> copies;
    for (int pe = 0; pe < rt.n_pes(); ++pe) copies.insert(copies.end(), items.begin(), items.end());
    return all_to_all(rt, copies, std::vector<std::size_t>(rt.n_pes(), items.size()));
  }
}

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
    return all_to_all(rt_, by_pe, counts_);
  }

  /// Takes an answer for each item that send() returned, and returns those to this PE's own items.
  template <class T>
  std::vector<T> answer(const std::vector<T>& answers) const {
    const std::vector<std::size_t> asked =
        rt_.all_to_all(counts_, std::vector<std::size_t>(counts_.size(), 1));
    std::vector<T> by_pe = all_to_all(rt_, answers, asked);
    std::vector<T> own(by_pe.size());
    for (std::size_t i = 0; i < own.size(); ++i) own[i] = std::move(by_pe[places_[i]]);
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
