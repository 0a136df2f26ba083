#include "host/proxy/split.hpp"

#include <array>
#include <bit>
#include <stdexcept>

#include <scree/wire/record.hpp>

#include "host/cpu_features.hpp"

#ifdef __x86_64__
#include <immintrin.h>

namespace scree::detail {
namespace {

/// For each choice among four 8-byte words, the 4-byte lanes that move the chosen ones to the front.
struct alignas(64) Gathering {
  u32 low_halves[8];
  u32 words[8];
};

constexpr std::array<Gathering, 16> kGatherings = [] {
  std::array<Gathering, 16> table{};
  for (u32 choice = 0; choice < 16; ++choice) {
    for (std::size_t word = 0, next = 0; word < 4; ++word) {
      if ((choice >> word & 1) == 0) continue;
      table[choice].low_halves[next] = table[choice].words[2 * next] = 2 * word;
      table[choice].words[2 * next++ + 1] = 2 * word + 1;
    }
  }
  return table;
}();

// NOLINTBEGIN(portability-simd-intrinsics): the compiler does not vectorise a compaction
SCREE_AVX2 inline __m256i load(const void* from) {
  return _mm256_loadu_si256(static_cast<const __m256i*>(from));
}

template <bool kPayloads>
SCREE_AVX2 inline void store_chosen(SplitTarget to, std::size_t at, u32 choice, __m256i addresses,
                                    __m256i payloads) {
  const Gathering& lanes = kGatherings[choice];
  _mm_storeu_si128(reinterpret_cast<__m128i*>(to.offsets + at),
                   _mm256_castsi256_si128(_mm256_permutevar8x32_epi32(addresses, load(lanes.low_halves))));
  if constexpr (kPayloads) {
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(to.payloads + at),
                        _mm256_permutevar8x32_epi32(payloads, load(lanes.words)));
  }
}

template <bool kPayloads>
SCREE_AVX2 u32 split(const u64* addresses, const u64* payloads, std::size_t count, SplitTarget to0,
                     SplitTarget to1) {
  const __m256i top = _mm256_set1_epi64x(static_cast<i64>(kLapBit));
  std::size_t ones = 0;
  for (std::size_t j = 0; j < count; j += 4) {
    const __m256i where = load(addresses + j);
    __m256i what = where;
    if constexpr (kPayloads) {  // as Record::restore
      what = _mm256_or_si256(_mm256_andnot_si256(top, load(payloads + j)),
                             _mm256_and_si256(top, _mm256_slli_epi64(where, 1)));
    }
    const auto to_one =
        static_cast<u32>(_mm256_movemask_pd(_mm256_castsi256_pd(_mm256_slli_epi64(where, 63 - kOffsetBits))));
    store_chosen<kPayloads>(to0, j - ones, to_one ^ 15, where, what);
    store_chosen<kPayloads>(to1, ones, to_one, where, what);
    ones += std::popcount(to_one);
  }
  return static_cast<u32>(ones);
}
// NOLINTEND(portability-simd-intrinsics)

}  // namespace

u32 split_in_two(const u64* addresses, const u64* payloads, u32 count, SplitTarget to0, SplitTarget to1) {
  return payloads != nullptr ? split<true>(addresses, payloads, count, to0, to1)
                             : split<false>(addresses, payloads, count, to0, to1);
}

}  // namespace scree::detail

#else

scree::detail::u32 scree::detail::split_in_two(const u64*, const u64*, u32, SplitTarget, SplitTarget) {
  throw std::logic_error("split_in_two needs AVX2");
}

#endif
