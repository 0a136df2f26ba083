// Cuts sequences into super-k-mers, as the KMC 2 counter does. A k-mer's minimizer is the least hash of the
// shorter strings in it, on either strand. It names the k-mer's PE, and a bin there. Neighbouring k-mers
// mostly have the same minimizer, so about ten of them travel in one message, which has each base once.
#pragma once

#include <algorithm>
#include <bit>
#include <type_traits>

#include "kmer/kmer.hpp"

namespace kmer {

inline constexpr unsigned kBinBits = 12, kBins = 1U << kBinBits;

/// These are consecutive k-mers of a sequence, which belong in the same bin.
template <class Kmer>
struct SuperKmer {
  static constexpr unsigned kMostKmers = 24;

  Kmer first;
  uint64_t bases : 2 * (kMostKmers - 1);  // Each later k-mer adds one, and the last is lowest.
  uint64_t kmers : 6;
  uint64_t bin : kBinBits;
};

/// A shorter minimizer makes fewer messages, and a longer one spreads them more evenly over the PEs and bins.
inline unsigned minimizer_length(unsigned k, unsigned n_pes) {
  const unsigned for_balance = (k < 16 ? 7 : 9) + static_cast<unsigned>(std::bit_width(n_pes) - 1) / 2;
  return std::min({k, 15U, std::max(k / 3 + 1, for_balance)});
}

/// Sends each super-k-mer to the bag of its PE. A lane takes kWindows windows, and sends once in each pass of
/// its last loop, so that its warp sends together.
template <class Kmer>
struct SendSuperKmers {
  static constexpr unsigned kWindows = 256, kMostBases = kWindows + kMaxK - 1;

  /// Plain x86-64 has a vector instruction for the lesser of two floats, but none for 32-bit integers.
  using Hash = float;
  /// This is less than any hash, so it is the minimizer of each window that has an unknown base.
  static constexpr int kUnknown = -1;

  scree::BagRef<SuperKmer<Kmer>> bag;
  const Base* bases;
  size_t windows;
  unsigned k, m;  // A minimizer has `m` bases.

  SCREE_FN void operator()(scree::Context<>& ctx, size_t lane) const {
    const size_t first = lane * kWindows;
    const unsigned n = windows - first < kWindows ? windows - first : kWindows;
    uint64_t words[kMostBases];
    Hash hashes[kMostBases];
    read(bases + first, n + k - 1, words, hashes);
    Hash* minimizers = hashes + m - 1;
    take_minima(minimizers, n, k - m + 1);

    for (unsigned begin = 0, end = 0; begin < n; begin = end) {
      const unsigned most = n - begin < SuperKmer<Kmer>::kMostKmers ? n : begin + SuperKmer<Kmer>::kMostKmers;
      const int minimizer = static_cast<int>(minimizers[begin]);
      for (++end; end < most && minimizers[end] == minimizers[begin];) ++end;
      if (minimizer != kUnknown) send(ctx, minimizer, words + begin + k - 1, end - begin);
    }
  }

 private:
  /// Notes for each base the 32 that end in it, and the hash of the `m` that do.
  SCREE_FN void read(const Base* from, size_t n, uint64_t* words, Hash* hashes) const {
    // The constant keeps AAA..., which is common, from having the least hash of all.
    constexpr uint32_t kSalt = 0x6a09e667;
    const uint32_t mask = last_bases(~uint64_t{0}, m), first_place = mask / 4 + 1;
    uint64_t word = 0;
    uint32_t reverse = 0;
    for (size_t j = 0, known_from = 0; j < n; ++j) {
      known_from = from[j] == io::kNoBase ? j + m : known_from;
      const uint32_t base = from[j] & 3;
      words[j] = word = 4 * word + base;
      reverse = reverse / 4 + (3 - base) * first_place;
      // A product is the same for both strands.
      const uint32_t hash = ((static_cast<uint32_t>(word) & mask) ^ kSalt) * (reverse ^ kSalt);
      hashes[j] = static_cast<Hash>(j < known_from ? kUnknown : static_cast<int>(hash >> 2));
    }
  }

  /// Replaces each of `n` values by the least of the `width` from it on. Each pass doubles what one covers.
  SCREE_FN static void take_minima(Hash* values, size_t n, size_t width) {
    for (size_t covered = 1; covered < width;) {
      const size_t step = covered < width - covered ? covered : width - covered;
      covered += step;
      for (size_t j = 0; j < n + width - covered; ++j)
        values[j] = values[j] < values[j + step] ? values[j] : values[j + step];
    }
  }

  /// `words[0]` ends in the last base of the first k-mer.
  SCREE_FN void send(scree::Context<>& ctx, uint32_t minimizer, const uint64_t* words, unsigned kmers) const {
    Kmer first = words[0];
    if constexpr (std::is_same_v<Kmer, Wide>) first.high = words[-32];
    // Minimizers are small numbers, so they are hashed again.
    const uint64_t place = (minimizer * 0x9e3779b97f4a7c15 >> 32) * ctx.n_pes();
    const uint64_t pe = place >> 32, bin = place >> (32 - kBinBits) & (kBins - 1);
    const uint64_t later = last_bases(words[kmers - 1], SuperKmer<Kmer>::kMostKmers - 1);
    ctx.push(bag, static_cast<int>(pe), SuperKmer<Kmer>{last_bases(first, k), later, kmers, bin});
  }
};

}  // namespace kmer
