// Cuts sequences into super-k-mers, as the KMC 2 counter does. A k-mer's minimizer is the least hash of the
// shorter strings in it, on either strand. It names the k-mer's PE, and a bin there. Neighbouring k-mers mostly
// have the same minimizer, so about ten of them travel in one message, which has each base once.
#pragma once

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

/// Sends each super-k-mer to the bag of its PE. A lane takes kWindows windows, and finds all its cuts before it
/// sends, so that its warp sends together.
template <class Kmer>
struct SendSuperKmers {
  static constexpr unsigned kWindows = 256, kMostBases = kWindows + kMaxK - 1;
  /// This is less than any hash, so it is the minimizer of each window that has an unknown base.
  static constexpr uint32_t kUnknown = 0;

  scree::BagRef<SuperKmer<Kmer>> bag;
  const Base* bases;
  size_t windows;
  unsigned k;

  SCREE_FN void operator()(scree::Context<>& ctx, size_t lane) const {
    const size_t first = lane * kWindows;
    const unsigned n = windows - first < kWindows ? windows - first : kWindows;
    uint64_t words[kMostBases];
    uint32_t hashes[kMostBases];
    read(bases + first, n + k - 1, words, hashes);
    uint32_t* minimizers = hashes + minimizer_length() - 1;
    take_minima(minimizers, n, k - minimizer_length() + 1);

    std::uint16_t ends[kWindows];
    unsigned cuts = 0;
    for (unsigned j = 1; j < n; ++j) {
      ends[cuts] = j;
      cuts += minimizers[j] != minimizers[j - 1] ? 1 : 0;
    }
    ends[cuts] = n;

    for (unsigned begin = 0, cut = 0; begin < n;) {
      const unsigned most = begin + SuperKmer<Kmer>::kMostKmers, end = most < ends[cut] ? most : ends[cut++];
      if (minimizers[begin] != kUnknown) send(ctx, minimizers[begin], words + begin + k - 1, end - begin);
      begin = end;
    }
  }

 private:
  /// A shorter minimizer makes fewer messages, and a longer one spreads them more evenly.
  SCREE_FN unsigned minimizer_length() const { return k < 9 ? k : k < 27 ? 9 : k < 45 ? k / 3 + 1 : 15; }

  /// Notes for each base the 32 that end in it, and the hash of the candidate for a minimizer that does.
  SCREE_FN void read(const Base* from, unsigned n, uint64_t* words, uint32_t* hashes) const {
    const unsigned m = minimizer_length();
    uint64_t word = 0;
    uint32_t reverse = 0;
    for (unsigned j = 0, known_from = 0; j < n; ++j) {
      known_from = from[j] == io::kNoBase ? j + m : known_from;
      words[j] = word = word << 2 | (from[j] & 3);
      reverse = reverse >> 2 | (~from[j] & 3U) << 2 * (m - 1);
      const auto forward = static_cast<uint32_t>(last_bases(word, m));
      // The constant keeps AAA..., which is common, from having the least hash of all.
      const uint32_t hash = ((forward < reverse ? forward : reverse) ^ 0x6a09e667) * 0x9e3779b1;
      hashes[j] = j < known_from ? kUnknown : hash | 1;
    }
  }

  /// Replaces each of `n` values by the least of the `width` from it on. Such a window is the end of one block
  /// of `width` values and the start of the next, so two passes over each block suffice.
  SCREE_FN static void take_minima(uint32_t* values, unsigned n, unsigned width) {
    for (unsigned block = 0; block < n; block += width) {
      uint32_t least = ~0U;
      for (unsigned j = block + width; j-- > block;) values[j] = least = values[j] < least ? values[j] : least;
      least = ~0U;
      for (unsigned j = block + 1, end = block + width < n ? block + width : n; j < end; ++j) {
        least = values[j + width - 1] < least ? values[j + width - 1] : least;
        values[j] = values[j] < least ? values[j] : least;
      }
    }
  }

  /// `words[0]` ends in the last base of the first k-mer.
  SCREE_FN void send(scree::Context<>& ctx, uint32_t minimizer, const uint64_t* words, unsigned kmers) const {
    Kmer first = words[0];
    if constexpr (kBasesIn<Kmer> > 32) first.high = words[-32];
    // Minimizers are small numbers, so they are hashed again.
    const uint64_t place = (minimizer * 0x9e3779b97f4a7c15 >> 32) * ctx.n_pes();
    ctx.push(bag, static_cast<int>(place >> 32),
             SuperKmer<Kmer>{last_bases(first, k), last_bases(words[kmers - 1], SuperKmer<Kmer>::kMostKmers - 1),
                             kmers, place >> (32 - kBinBits) & (kBins - 1)});
  }
};

}  // namespace kmer
