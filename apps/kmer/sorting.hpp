// Puts a PE's counts in the order of the alphabet, on the host.
#pragma once

#include <algorithm>
#include <bit>
#include <numeric>
#include <span>
#include <vector>

#include "kmer/counts.hpp"

namespace kmer {

template <class Kmer>
struct EntriesOnHost {
  std::vector<Entry<Kmer>> entries;

  template <class Visit>
  void for_each(const Visit& visit) const {
    for (const Entry<Kmer>& entry : entries) visit(entry);
  }
};

/// Only one part at a time is copied to the host.
template <class Kmer>
struct EntriesInParts {
  const Counts<Kmer>& counts;

  template <class Visit>
  void for_each(const Visit& visit) const {
    for (const auto& part : counts.parts) {
      if (part.size() != 0) EntriesOnHost<Kmer>{part.to_host()}.for_each(visit);
    }
  }
};

/// Copies entries to `to` in the order of the highest few of their lowest `bits` bits, and sorts each group
/// that agrees in those. The higher bits are the same in all.
template <class Kmer, class Entries>
void radix_sort(const Entries& from, unsigned bits, std::span<Entry<Kmer>> to) {
  // More groups than this would not all stay in the cache while they fill.
  constexpr unsigned kMostDigitBits = 12;
  const unsigned digit_bits =
      std::min({bits, kMostDigitBits, static_cast<unsigned>(std::bit_width(to.size()))});
  const unsigned rest = bits - digit_bits;
  std::vector<size_t> ends(size_t{1} << digit_bits);
  const auto digit_of = [&](const Entry<Kmer>& entry) {
    return static_cast<uint64_t>(entry.kmer >> rest) & (ends.size() - 1);
  };
  from.for_each([&](const Entry<Kmer>& entry) { ++ends[digit_of(entry)]; });
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), size_t{0});
  from.for_each([&](const Entry<Kmer>& entry) { to[ends[digit_of(entry)]++] = entry; });

  for (size_t begin = 0; const size_t end : ends) {
    const std::span<Entry<Kmer>> group = to.subspan(begin, end - begin);
    begin = end;
    if (group.size() < 2) continue;
    if (group.size() < 32) {
      std::sort(group.begin(), group.end());
    } else {
      radix_sort<Kmer>(EntriesOnHost<Kmer>{{group.begin(), group.end()}}, rest, group);
    }
  }
}

template <class Kmer>
std::vector<Entry<Kmer>> sorted_entries(const Counts<Kmer>& counts, unsigned k) {
  std::vector<Entry<Kmer>> sorted(counts.kept);
  if (!sorted.empty()) radix_sort<Kmer>(EntriesInParts<Kmer>{counts}, 2 * k, sorted);
  return sorted;
}

}  // namespace kmer
