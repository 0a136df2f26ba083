// Spells out the unbranched paths of the de Bruijn graph of a set of k-mers.
#pragma once

#include <functional>

#include "common/progress.hpp"
#include "kmer/counts.hpp"

namespace kmer {

struct Contig {
  std::string letters;
  bool circular = false;  // Its last k - 1 bases then repeat its first.
};

/// Every k-mer is in exactly one contig, on either strand.
class Contigs {
 public:
  /// Collective. `entries` are this PE's own from a KmerMap, ascending.
  Contigs(scree::Runtime& rt, std::vector<Entry> entries, unsigned k, const app::Progress& progress);

  /// Collective. Calls `visit` on PE 0, inside collectively(), in the same order for any number of PEs.
  void for_each_on_first(const std::function<void(const Contig&)>& visit) const;

 private:
  struct Step {
    uint64_t start, steps;
    Kmer kmer;  // It is on the contig's strand.

    bool operator<(const Step& other) const {
      return start != other.start ? start < other.start : steps < other.steps;
    }
  };

  scree::Runtime& rt_;
  unsigned k_;
  std::vector<Step> steps_;
};

}  // namespace kmer
