// Each pass of the CPU worker's sort is a stable split of 4-byte keys at a pivot. Unlike a counting sort, it
// has no count to store and load again for each key, and it takes eight or sixteen keys at a time.
#pragma once

#include <array>
#include <bit>

#include <scree/wire/base.hpp>

#include "host/base/cpu_features.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace scree::detail {

/// Holds keys, and beside each the number of its message. `numbers` is null if the keys alone are enough.
struct Keys {
  u32* keys;
  u32* numbers;
  u32 count;
};

/// A split may write this many entries past the last one that it moves.
inline constexpr std::size_t kSplitSlack = 16;

/// Splits the keys from number `j` on. Of the keys before that, `stayed` were below the pivot.
template <bool kNumbered>
std::size_t split_singly(Keys lower, u32 pivot, Keys upper, std::size_t j = 0, std::size_t stayed = 0) {
  for (; j < lower.count; ++j) {
    const u32 key = lower.keys[j];
    lower.keys[stayed] = upper.keys[j - stayed] = key;
    if constexpr (kNumbered) lower.numbers[stayed] = upper.numbers[j - stayed] = lower.numbers[j];
    stayed += key < pivot ? 1 : 0;
  }
  return stayed;
}

#ifdef __x86_64__

/// For each subset of eight lanes, this table lists the lanes in the subset and then the others.
alignas(64) inline constexpr auto kLanesByChoice = [] {
  std::array<std::array<u32, 16>, 256> table{};
  for (u32 choice = 0; choice < 256; ++choice) {
    for (u32 lane = 0, chosen = 0, other = 8; lane < 8; ++lane)
      table[choice][(choice >> lane & 1) != 0 ? chosen++ : other++] = lane;
  }
  return table;
}();

// NOLINTBEGIN(portability-simd-intrinsics): the compiler does not vectorise a compaction
template <bool kNumbered>
SCREE_AVX2 std::size_t split_by_eights(Keys lower, u32 pivot, Keys upper) {
  using Eight = u32 __attribute__((vector_size(32)));
  std::size_t j = 0, stayed = 0;
#pragma GCC unroll 2
  for (const std::size_t end = lower.count & ~7U; j != end; j += 8) {
    const __m256i keys = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(lower.keys + j));
    const std::size_t below =
        static_cast<u32>(_mm256_movemask_ps(reinterpret_cast<__m256>(reinterpret_cast<Eight>(keys) - pivot)));
    const auto* lanes = reinterpret_cast<const __m256i*>(kLanesByChoice[below].data());
    const __m256i stay = lanes[0], move = lanes[1];
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(lower.keys + stayed),
                        _mm256_permutevar8x32_epi32(keys, stay));
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(upper.keys + j - stayed),
                        _mm256_permutevar8x32_epi32(keys, move));
    if constexpr (kNumbered) {
      const __m256i numbers = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(lower.numbers + j));
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(lower.numbers + stayed),
                          _mm256_permutevar8x32_epi32(numbers, stay));
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(upper.numbers + j - stayed),
                          _mm256_permutevar8x32_epi32(numbers, move));
    }
    stayed += std::popcount(below);
  }
  return split_singly<kNumbered>(lower, pivot, upper, j, stayed);
}

/// It compresses into a register and stores that, because a compressing store is very slow on Zen 4.
template <bool kNumbered>
SCREE_AVX512 std::size_t split_by_sixteens(Keys lower, u32 pivot, Keys upper) {
  const __m512i pivots = _mm512_set1_epi32(static_cast<i32>(pivot));
  std::size_t j = 0, stayed = 0;
  for (const std::size_t end = lower.count & ~15U; j != end; j += 16) {
    const __m512i keys = _mm512_loadu_si512(lower.keys + j);
    const __mmask16 below = _mm512_cmplt_epu32_mask(keys, pivots), others = _knot_mask16(below);
    _mm512_storeu_si512(lower.keys + stayed, _mm512_mask_compress_epi32(keys, below, keys));
    _mm512_storeu_si512(upper.keys + j - stayed, _mm512_mask_compress_epi32(keys, others, keys));
    if constexpr (kNumbered) {
      const __m512i numbers = _mm512_loadu_si512(lower.numbers + j);
      _mm512_storeu_si512(lower.numbers + stayed, _mm512_mask_compress_epi32(numbers, below, numbers));
      _mm512_storeu_si512(upper.numbers + j - stayed, _mm512_mask_compress_epi32(numbers, others, numbers));
    }
    stayed += std::popcount(below);
  }
  return split_singly<kNumbered>(lower, pivot, upper, j, stayed);
}
// NOLINTEND(portability-simd-intrinsics)

#endif

/// Moves the keys that are at least `pivot` to `upper`, closes up the others, and sets both counts. Each
/// key's difference from the pivot must fit into a signed 4-byte integer.
inline void split(Keys& lower, u32 pivot, Keys& upper) {
  const bool numbered = lower.numbers != nullptr;
  const auto stayed = static_cast<u32>([&] {
#ifdef __x86_64__
    if (has_avx512())
      return (numbered ? split_by_sixteens<true> : split_by_sixteens<false>)(lower, pivot, upper);
    if (has_avx2()) return (numbered ? split_by_eights<true> : split_by_eights<false>)(lower, pivot, upper);
#endif
    return numbered ? split_singly<true>(lower, pivot, upper) : split_singly<false>(lower, pivot, upper);
  }());
  upper.count = lower.count - stayed;
  lower.count = stayed;
}

}  // namespace scree::detail
