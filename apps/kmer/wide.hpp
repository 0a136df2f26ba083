// Defines an integer of 128 bits, so that one template serves k-mers of one word and of two.
#pragma once

#include <cstdint>

#include <scree/scree.hpp>

namespace kmer {

using std::size_t;
using std::uint32_t;
using std::uint64_t;

struct Wide {
  uint64_t high, low;

  Wide() = default;
  SCREE_FN Wide(uint64_t value) : high(0), low(value) {}
  SCREE_FN Wide(uint64_t upper, uint64_t lower) : high(upper), low(lower) {}
  SCREE_FN explicit operator uint64_t() const { return low; }

  SCREE_FN bool operator==(Wide other) const { return high == other.high && low == other.low; }
  SCREE_FN bool operator<(Wide other) const {
    return high != other.high ? high < other.high : low < other.low;
  }

  SCREE_FN Wide operator~() const { return {~high, ~low}; }
  SCREE_FN Wide operator|(Wide other) const { return {high | other.high, low | other.low}; }
  SCREE_FN Wide operator&(Wide other) const { return {high & other.high, low & other.low}; }

  // The bits that change words move in two steps, because a shift by 64 is undefined.
  SCREE_FN Wide operator<<(unsigned bits) const {
    if (bits >= 64) return {low << (bits - 64), 0};
    return {high << bits | low >> 1 >> (63 - bits), low << bits};
  }
  SCREE_FN Wide operator>>(unsigned bits) const {
    if (bits >= 64) return {0, high >> (bits - 64)};
    return {high >> bits, low >> bits | high << 1 << (63 - bits)};
  }
};

}  // namespace kmer
