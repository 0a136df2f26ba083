// The checksum keeps Fletcher's two running sums over 32-bit words, in several lanes at once. They change
// with any damage to one or two words, and cost a fraction of a CRC.
#include "host/protocol/checksum.hpp"

#include <cstring>

#include "host/base/cpu_features.hpp"

namespace scree::detail {
namespace {

using Lanes [[gnu::vector_size(32)]] = u64;

inline u64 sum_lanes(ByteView bytes) {
  // The sums of whole words and of their upper halves together determine those of the lower halves.
  Lanes whole{}, upper{}, whole_by_place{}, upper_by_place{};
  const auto add = [&](const u8* from, std::size_t length) {
    Lanes words{};
    std::memcpy(&words, from, length);
    whole_by_place += whole += words;
    upper_by_place += upper += words >> 32;
  };
  const std::size_t rest = bytes.size() % sizeof(Lanes), body = bytes.size() - rest;
#pragma GCC unroll 4
  for (std::size_t at = 0; at < body; at += sizeof(Lanes)) add(bytes.data() + at, sizeof(Lanes));
  add(bytes.data() + body, rest);

  u64 hash = bytes.size();
  for (const Lanes* sums : {&whole, &upper, &whole_by_place, &upper_by_place}) {
    for (std::size_t k = 0; k < 4; ++k) {
      hash = (hash ^ (*sums)[k]) * 0x9e3779b97f4a7c15;
      hash ^= hash >> 32;
    }
  }
  return hash;
}

SCREE_AVX2 u64 sum_lanes_avx2(ByteView bytes) { return sum_lanes(bytes); }

}  // namespace

u64 checksum_of(ByteView batch) {
  const ByteView covered = batch.subspan(sizeof(u64));
  return has_avx2() ? sum_lanes_avx2(covered) : sum_lanes(covered);
}

}  // namespace scree::detail
