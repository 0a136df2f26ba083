// Defines strings of bases in integers. A `Kmer` is a uint64_t for k up to 32, and a Wide beyond. A base
// takes two bits, and the last is lowest, so that the order of k-mers is that of the alphabet.
#pragma once

#include <array>
#include <cstring>
#include <string>

#include "io/base.hpp"
#include "kmer/wide.hpp"

namespace kmer {

using io::Base;

inline constexpr unsigned kMaxK = 63;

template <class Kmer>
inline constexpr unsigned kBasesIn = 4 * sizeof(Kmer);

/// Keeps the last `n` bases, of which there is at least one.
template <class Kmer>
SCREE_FN Kmer last_bases(Kmer kmer, unsigned n) {
  return kmer & ~Kmer{0} >> 2 * (kBasesIn<Kmer> - n);
}

template <class Kmer>
SCREE_FN Base last_base(Kmer kmer) {
  return static_cast<uint64_t>(kmer) & 3;
}

SCREE_FN inline uint64_t reversed_bases(uint64_t word) {
  word = (word & 0x3333333333333333) << 2 | (word >> 2 & 0x3333333333333333);
  word = (word & 0x0f0f0f0f0f0f0f0f) << 4 | (word >> 4 & 0x0f0f0f0f0f0f0f0f);
  word = (word & 0x00ff00ff00ff00ff) << 8 | (word >> 8 & 0x00ff00ff00ff00ff);
  word = (word & 0x0000ffff0000ffff) << 16 | (word >> 16 & 0x0000ffff0000ffff);
  return word << 32 | word >> 32;
}
SCREE_FN inline Wide reversed_bases(Wide word) {
  return {reversed_bases(word.low), reversed_bases(word.high)};
}

/// This is a k-mer as it is read, and as the other strand of the DNA has it.
template <class Kmer>
struct Strands {
  unsigned k;
  Kmer forward = 0, reverse = 0;

  SCREE_FN static Strands of(Kmer kmer, unsigned k) {
    return {k, kmer, reversed_bases(~kmer) >> 2 * (kBasesIn<Kmer> - k)};
  }

  /// Slides on by one base.
  SCREE_FN void push(Base base) {
    forward = last_bases(forward << 2 | base, k);
    reverse = reverse >> 2 | Kmer{3U - base} << 2 * (k - 1);
  }

  SCREE_FN Strands flipped() const { return {k, reverse, forward}; }
  SCREE_FN bool is_palindrome() const { return forward == reverse; }
  /// Returns the strand that stands for both.
  SCREE_FN Kmer canonical() const { return reverse < forward ? reverse : forward; }
};

/// This is a queue of a few bases in one word.
class Bases {
 public:
  static constexpr unsigned kCapacity = 29;

  SCREE_FN unsigned size() const { return word_ >> 2 * kCapacity; }
  SCREE_FN Base operator[](unsigned i) const { return word_ >> 2 * i & 3; }
  SCREE_FN void push_back(Base base) { word_ += uint64_t{base} << 2 * size() | uint64_t{1} << 2 * kCapacity; }

 private:
  uint64_t word_ = 0;  // The size is above the bases.
};

/// Writes `k` letters from `to` on.
template <class Kmer>
void spell(Kmer kmer, unsigned k, char* to) {
  static constexpr auto kFours = [] {
    std::array<char, 4 * 256> fours{};
    for (unsigned i = 0; i < fours.size(); ++i) fours[i] = io::kBaseLetters[i / 4 >> 2 * (3 - i % 4) & 3];
    return fours;
  }();
  for (; k >= 4; k -= 4, kmer = kmer >> 8)
    std::memcpy(to + k - 4, &kFours[4 * (static_cast<uint64_t>(kmer) & 255)], 4);
  for (; k-- > 0; kmer = kmer >> 2) to[k] = io::kBaseLetters[last_base(kmer)];
}

template <class Kmer>
std::string letters_of(Kmer kmer, unsigned k) {
  std::string letters(k, ' ');
  spell(kmer, k, letters.data());
  return letters;
}

}  // namespace kmer
