// These are random numbers for the apps' kernels, and a comparison of their results.
#pragma once

#include <numeric>

#include <scree/scree.hpp>

#include "tools/common/random.hpp"

namespace app {

using scree::detail::draw;
using scree::detail::pick;

/// Maps a random number to [0, 1).
SCREE_FN inline double fraction(std::uint64_t random) { return static_cast<double>(random >> 11) * 0x1p-53; }

/// Permutes the numbers of `bits` bits, at most 32, and leaves 0 in place.
SCREE_FN inline std::uint32_t shuffle(std::uint32_t number, unsigned bits) {
  const auto mask = static_cast<std::uint32_t>((std::uint64_t{1} << bits) - 1);
  for (int round = 0; round < 3; ++round) {
    number = number * 0x9e3779b1 & mask;
    number ^= number >> (bits / 2 + 1);
  }
  return number;
}

/// Counts how many places of two vectors of one length differ.
inline std::uint64_t differences(const std::vector<std::uint64_t>& a, const std::vector<std::uint64_t>& b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), std::uint64_t{0}, std::plus<>(),
                               std::not_equal_to<>());
}

}  // namespace app
