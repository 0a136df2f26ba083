// HPC Challenge's update stream: number n is x^n modulo x^64 + x^2 + x + 1, over GF(2).
#pragma once

#include <cstdint>

#include <scree/context.hpp>

namespace gups {

SCREE_FN inline std::uint64_t next(std::uint64_t number) { return number << 1 ^ ((0 - (number >> 63)) & 7); }

/// Moves bit k of a 32-bit value to bit 2k, which squares a polynomial over GF(2).
SCREE_FN inline std::uint64_t spread(std::uint64_t bits) {
  bits = (bits | bits << 16) & 0x0000ffff0000ffff;
  bits = (bits | bits << 8) & 0x00ff00ff00ff00ff;
  bits = (bits | bits << 4) & 0x0f0f0f0f0f0f0f0f;
  bits = (bits | bits << 2) & 0x3333333333333333;
  return (bits | bits << 1) & 0x5555555555555555;
}

SCREE_FN inline std::uint64_t square(std::uint64_t number) {
  // x^64 is x^2 + x + 1, so the high half comes down times that.
  const std::uint64_t high = spread(number >> 32);
  return spread(number & 0xffffffff) ^ high ^ next(high) ^ next(next(high));
}

/// Returns number `n` of the stream, by squaring and multiplying.
SCREE_FN inline std::uint64_t number_at(std::uint64_t n) {
  int bits = 0;
  while (bits < 64 && n >> bits != 0) ++bits;
  std::uint64_t number = 1;
  while (bits-- > 0) number = (n >> bits & 1) != 0 ? next(square(number)) : square(number);
  return number;
}

}  // namespace gups
