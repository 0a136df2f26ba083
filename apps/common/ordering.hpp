// Puts host data that is spread over the PEs in order, without bringing all of it to one PE.
#pragma once

#include <algorithm>
#include <utility>

#include "common/exchange.hpp"
#include "common/failure.hpp"

namespace app {

template <class T, class Less = std::less<>>
void sort_distinct(std::vector<T>& items, Less less = {}) {
  std::sort(items.begin(), items.end(), less);
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

/// Sorts items that are a few ascending runs, by merging those in pairs.
template <class T, class Less = std::less<>>
void merge_runs(std::vector<T>& items, Less less = {}) {
  while (!std::is_sorted(items.begin(), items.end(), less)) {
    for (auto first = items.begin(); first != items.end();) {
      const auto middle = std::is_sorted_until(first, items.end(), less),
                 last = std::is_sorted_until(middle, items.end(), less);
      std::inplace_merge(std::exchange(first, last), middle, last, less);
    }
  }
}

template <class Key>
struct Ranking {
  std::vector<std::uint64_t> ranks;  // So many distinct keys are below each of this PE's.
  std::uint64_t distinct = 0;        // All PEs together have so many keys.
  std::vector<Key> range;            // The PEs have consecutive shares of those, in order.
};

/// Collective. Each PE ranks one range, as in a sample sort. `keys` is ascending, and PEs may share keys.
template <class Key, class Less = std::less<>>
Ranking<Key> rank_keys(scree::Runtime& rt, const std::vector<Key>& keys, Less less = {}) {
  constexpr std::size_t kSamplesPerPe = 64;
  std::vector<Key> samples;
  for (std::size_t i = 0; i < keys.size(); i += keys.size() / kSamplesPerPe + 1) samples.push_back(keys[i]);
  samples = all_gather(rt, samples);
  sort_distinct(samples, less);

  const Exchange exchange(rt, keys.size(), [&](std::size_t i) {
    const std::size_t sample =
        std::upper_bound(samples.begin(), samples.end(), keys[i], less) - samples.begin() - 1;
    return sample * rt.n_pes() / samples.size();
  });
  const std::vector<Key> asked = exchange.send(keys);
  std::vector<Key> range = asked;
  merge_runs(range, less);
  range.erase(std::unique(range.begin(), range.end()), range.end());

  const std::uint64_t first = rt.exclusive_scan(range.size());
  std::vector<std::uint64_t> ranks(asked.size());
  for (std::size_t i = 0, at = 0; i < asked.size(); ranks[i++] = first + at++) {
    // A key often follows the one before it.
    if (at == range.size() || range[at] != asked[i])
      at = std::lower_bound(range.begin(), range.end(), asked[i], less) - range.begin();
  }
  return {exchange.answer(ranks), rt.all_reduce(range.size(), scree::Op::sum), std::move(range)};
}

/// Collective. Returns this PE's part of a list that is laid out like `ref`, and has `values[i]` at
/// `indices[i]`. The PEs together give each element once.
template <class T>
std::vector<T> scatter(scree::Runtime& rt, const scree::ArrayRef<std::uint64_t>& ref,
                       const std::vector<std::uint64_t>& indices, const std::vector<T>& values) {
  const Exchange exchange(rt, indices.size(), [&](std::size_t i) { return ref.owner(indices[i]); });
  const std::vector<std::uint64_t> own_indices = exchange.send(indices);
  std::vector<T> own_values = exchange.send(values);
  std::vector<T> part(ref.local_size());
  for (std::size_t i = 0; i < own_indices.size(); ++i)
    part[ref.local_index(own_indices[i])] = std::move(own_values[i]);
  return part;
}

/// Collective. Calls `visit(record)` on PE 0 for the records of all PEs in ascending order, of which PE 0
/// holds about `batch` at a time. Each PE's own `records` are ascending.
template <class Record, class Visit>
void merge_on_first(scree::Runtime& rt, const std::vector<Record>& records, const Visit& visit,
                    std::size_t batch = 1 << 18) {
  const auto offer = static_cast<std::ptrdiff_t>(batch / rt.n_pes() + 1);
  auto next = records.begin();
  for (bool more = true; more;) {
    // A PE that holds records back names the last that it offers. Up to the least of those, none is missing.
    std::vector<Record> limits;
    if (records.end() - next > offer) limits.push_back(next[offer - 1]);
    limits = rt.all_gather(limits);
    more = !limits.empty();
    const auto end =
        more ? std::upper_bound(next, records.end(), *std::min_element(limits.begin(), limits.end()))
             : records.end();

    std::vector<Record> merged = gather_on_first(rt, std::span(next, end));
    next = end;
    merge_runs(merged);
    rt.collectively([&] { std::for_each(merged.begin(), merged.end(), visit); });
  }
}

/// Collective. Does the same with `visit(key, value)`, for ascending `keys` that each have a value.
template <class T, class Visit>
void merge_pairs_on_first(scree::Runtime& rt, const std::vector<std::uint64_t>& keys,
                          const std::vector<T>& values, const Visit& visit) {
  struct Pair {
    std::uint64_t key;
    T value;
    bool operator<(const Pair& other) const { return key < other.key; }
  };
  std::vector<Pair> pairs(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) pairs[i] = {keys[i], values[i]};
  merge_on_first(rt, pairs, [&](const Pair& pair) { visit(pair.key, pair.value); });
}

}  // namespace app
