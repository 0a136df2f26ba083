// Spells out the unbranched paths of the de Bruijn graph of a set of k-mers.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "common/progress.hpp"
#include "kmer/paths.hpp"

namespace kmer {

struct Contig {
  std::string letters;
  bool circular = false;  // Its last k - 1 bases then repeat its first.
};

/// Every k-mer is in exactly one contig, on either strand.
class Contigs {
 public:
  /// Collective.
  template <class Kmer>
  Contigs(scree::Runtime& rt, Counts<Kmer> counts, unsigned k, const app::Progress& progress);

  /// Collective. Calls `visit` on PE 0, inside collectively(), in the same order for any number of PEs.
  void for_each_on_first(const std::function<void(const Contig&)>& visit) const;

 private:
  scree::Runtime& rt_;
  unsigned k_;
  std::vector<Piece> pieces_;
};

}  // namespace kmer
