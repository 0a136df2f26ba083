// Random numbers and sums for the apps' kernels.
#pragma once

#include <cstdint>
#include <numeric>

#include <scree/scree.hpp>

namespace app {

/// Number `i` of a stream, by the SplitMix64 generator. Any thread can draw any of them.
SCREE_FN inline std::uint64_t draw(std::uint64_t stream, std::uint64_t i) {
  std::uint64_t x = ((stream << 44) + i + 1) * 0x9e3779b97f4a7c15;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}

/// Number `i` of a stream, mapped to [0, range) without a division.
SCREE_FN inline std::uint64_t pick(std::uint64_t range, std::uint64_t stream, std::uint64_t i) {
  const std::uint64_t random = draw(stream, i);
#ifdef __CUDA_ARCH__
  return __umul64hi(random, range);
#else
  return static_cast<std::uint64_t>(static_cast<__uint128_t>(random) * range >> 64);
#endif
}

/// How `fold` combines its terms.
enum class Fold { sum, bit_xor };

template <Fold kFold, class Term>
struct FoldStripe {
  Term term;
  std::uint64_t count, stripes;
  std::uint64_t* total;

  SCREE_FN void operator()(scree::Context<>& /*ctx*/, std::size_t stripe) const {
    std::uint64_t part = 0;
    for (std::uint64_t i = stripe; i < count; i += stripes)
      part = kFold == Fold::sum ? part + term(i) : part ^ term(i);
    kFold == Fold::sum ? scree::atomic_add(total, part) : scree::atomic_xor(total, part);
  }
};

/// Collective. Combines `term(i)` for each i below each PE's own `count`, on the backend and without
/// messages.
template <Fold kFold = Fold::sum, class Term>
std::uint64_t fold(scree::Runtime& rt, std::uint64_t count, Term term) {
  auto total = rt.buffer<std::uint64_t>(1);
  const std::uint64_t stripes =
      rt.backend() == scree::Backend::cpu ? 1 : std::min<std::uint64_t>(count / 64 + 1, 1 << 18);
  rt.for_each(stripes, FoldStripe<kFold, Term>{term, count, stripes, total.data()});
  std::uint64_t all = 0;
  for (const std::uint64_t part : rt.all_gather(total.to_host()))
    all = kFold == Fold::sum ? all + part : all ^ part;
  return all;
}

/// How many places of two vectors of one length differ.
inline std::uint64_t differences(const std::vector<std::uint64_t>& a, const std::vector<std::uint64_t>& b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), std::uint64_t{0}, std::plus<>(),
                               std::not_equal_to<>());
}

}  // namespace app
