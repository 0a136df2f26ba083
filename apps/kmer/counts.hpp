// Counts k-mers in two steps. The PEs send super-k-mers to their owners, which sort them into bins. Then each
// PE counts bin after bin in a small table. A table of all its k-mers would miss the cache for each one.
#pragma once

#include <vector>

#include "kmer/super_kmer.hpp"

namespace kmer {

template <class Kmer>
struct Entry {
  Kmer kmer;
  uint64_t count;

  bool operator<(const Entry& other) const { return kmer < other.kmer; }
};

/// These are one PE's canonical k-mers.
template <class Kmer>
struct Counts {
  std::vector<scree::Buffer<Entry<Kmer>>> parts;  // They have the kept k-mers, in no order.
  uint64_t occurrences = 0, distinct = 0, kept = 0;
};

/// Says how much a Counter takes on at a time.
struct CounterLimits {
  /// So many bytes of super-k-mers are sorted into bins together.
  size_t run_bytes = 8 << 20;
  /// Super-k-mers are counted early if they outgrow both this and the counts, so that memory follows the
  /// number of different k-mers and not the length of the input.
  size_t waiting_bytes = 256 << 20;
  /// The table has at most so many slots, until the different k-mers of a part need more.
  size_t table_slots = 1 << 16;
};

/// Every call is collective, and throws SharedInputError if a PE runs out of memory.
template <class Kmer>
class Counter {
 public:
  Counter(scree::Runtime& rt, unsigned k, const CounterLimits& limits = {});

  /// Adds 1 for the canonical k-mer of each window of `k` bases that has no kNoBase.
  void add(const std::vector<Base>& bases);

  /// Keeps the k-mers that occur `least_count` times or more. Unless `lists` is set, it only tallies them.
  Counts<Kmer> finish(uint64_t least_count, bool lists);

 private:
  struct Run {
    scree::Buffer<SuperKmer<Kmer>> sorted;
    std::vector<uint64_t> starts;  // Each bin has one, and so does the end.
  };

  void sort_arrivals();
  void count_runs(uint64_t least_count, bool lists);
  size_t fill_table(size_t part, uint64_t most_distinct);

  scree::Runtime& rt_;
  unsigned k_;
  CounterLimits limits_;
  size_t bins_per_part_;
  scree::Bag<SuperKmer<Kmer>> arrivals_;
  std::vector<Run> runs_;
  size_t waiting_bytes_ = 0;             // This is the size of the runs.
  std::vector<uint64_t> waiting_kmers_;  // The runs have so many for each part.
  scree::Buffer<Entry<Kmer>> slots_;
  scree::Buffer<uint32_t> full_;
  Counts<Kmer> counts_;
};

}  // namespace kmer
