// Defines a string of up to 63 bases.
#pragma once

#include <cstdint>
#include <string>

#include <scree/scree.hpp>

#include "io/base.hpp"

namespace kmer {

using io::Base;
using std::size_t;
using std::uint32_t;
using std::uint64_t;

inline constexpr unsigned kMaxK = 63;

/// A base takes two bits, and the last is lowest, so that the order of k-mers is that of the alphabet.
struct Kmer {
  uint64_t high = 0, low = 0;

  SCREE_FN bool operator==(const Kmer& other) const { return high == other.high && low == other.low; }
  SCREE_FN bool operator<(const Kmer& other) const {
    return high != other.high ? high < other.high : low < other.low;
  }

  /// `back` counts from the end.
  SCREE_FN Base base(unsigned back) const {
    return (back < 32 ? low >> 2 * back : high >> (2 * back - 64)) & 3;
  }
};

/// This is a k-mer as it is read, and as the other strand of the DNA has it.
struct Strands {
  unsigned k;
  Kmer forward = {}, reverse = {};

  SCREE_FN static Strands of(Kmer kmer, unsigned k) {
    Strands strands{k};
    for (unsigned back = k; back-- > 0;) strands.push(kmer.base(back));
    return strands;
  }

  /// Slides on by one base.
  SCREE_FN void push(Base base) {
    forward = {forward.high << 2 | forward.low >> 62, forward.low << 2 | base};
    if (k < 32) forward.low &= (uint64_t{1} << 2 * k) - 1;
    forward.high &= k <= 32 ? 0 : (uint64_t{1} << (2 * k - 64)) - 1;

    reverse = {reverse.high >> 2, reverse.low >> 2 | reverse.high << 62};
    const uint64_t complement = uint64_t{3U - base} << 2 * (k - 1) % 64;
    reverse = k <= 32 ? Kmer{0, reverse.low | complement} : Kmer{reverse.high | complement, reverse.low};
  }

  SCREE_FN Strands flipped() const { return {k, reverse, forward}; }
  SCREE_FN bool is_canonical() const { return !(reverse < forward); }
  /// Returns the strand that stands for both.
  SCREE_FN Kmer canonical() const { return is_canonical() ? forward : reverse; }
};

inline std::string letters_of(Kmer kmer, unsigned k) {
  std::string letters(k, ' ');
  for (unsigned back = 0; back < k; ++back) letters[k - 1 - back] = io::kBaseLetters[kmer.base(back)];
  return letters;
}

}  // namespace kmer
