// Random numbers that need no state, so that any thread can draw any of them and the host can verify them.
#pragma once

#include <scree/detail/simt.hpp>

namespace scree::detail {

/// Returns number `i` of a stream of the SplitMix64 generator.
SCREE_INLINE u64 draw(u64 stream, u64 i) {
  u64 x = ((stream << 44) + i + 1) * 0x9e3779b97f4a7c15;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}

/// Maps number `i` of a stream to [0, range) without a division.
SCREE_INLINE u64 pick(u64 range, u64 stream, u64 i) { return multiply_high(draw(stream, i), range); }

}  // namespace scree::detail
