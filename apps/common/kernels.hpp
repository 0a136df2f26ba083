// These are random numbers, buffers and sums for the apps' kernels.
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

template <class T>
scree::Buffer<T> buffer_from(scree::Runtime& rt, const std::vector<T>& values) {
  scree::Buffer<T> buffer = rt.buffer<T>(values.size());
  buffer.from_host(values);
  return buffer;
}

/// Returns what a buffer of one element holds, and leaves `next` in it.
template <class T>
T take(scree::Buffer<T>& cell, std::type_identity_t<T> next = 0) {
  const T value = cell.to_host()[0];
  cell.fill(next);
  return value;
}

/// Says how `fold` combines its terms.
enum class Fold { sum, bit_xor };

template <Fold kFold, class T>
SCREE_FN T folded(T a, T b) {
  if constexpr (kFold == Fold::sum) {
    return a + b;
  } else {
    return a ^ b;
  }
}

template <Fold kFold, class Term, class T>
struct FoldStripe {
  Term term;
  std::uint64_t count, stripes;
  T* total;

  SCREE_FN void operator()(scree::Context<>& /*ctx*/, std::size_t stripe) const {
    T part = 0;
    for (std::uint64_t i = stripe; i < count; i += stripes) part = folded<kFold, T>(part, term(i));
    if constexpr (kFold == Fold::sum) {
      scree::atomic_add(total, part);
    } else {
      scree::atomic_xor(total, part);
    }
  }
};

/// Collective. Combines `term(i)` for each i below each PE's own `count`, on the backend and without
/// messages.
template <Fold kFold = Fold::sum, class T = std::uint64_t, class Term>
T fold(scree::Runtime& rt, std::uint64_t count, Term term) {
  auto total = rt.buffer<T>(1);
  const std::uint64_t stripes =
      rt.backend() == scree::Backend::cpu ? 1 : std::min<std::uint64_t>(count / 64 + 1, 1 << 18);
  rt.for_each(stripes, FoldStripe<kFold, Term, T>{term, count, stripes, total.data()});
  T all = 0;
  for (const T part : rt.all_gather(total.to_host())) all = folded<kFold>(all, part);
  return all;
}

/// Counts how many places of two vectors of one length differ.
inline std::uint64_t differences(const std::vector<std::uint64_t>& a, const std::vector<std::uint64_t>& b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), std::uint64_t{0}, std::plus<>(),
                               std::not_equal_to<>());
}

}  // namespace app
