// Counts k-mers as plain strings in one process, which --verify compares with.
#pragma once

#include <unordered_map>

#include "kmer/contigs.hpp"

namespace kmer {

/// Every call is collective.
class SerialCounts {
 public:
  SerialCounts(scree::Runtime& rt, unsigned k, uint64_t least_count)
      : rt_(rt), k_(k), least_count_(least_count) {}

  void count(const std::vector<Base>& bases);

  /// Counts the k-mers that are missing, extra or miscounted.
  template <class Kmer>
  uint64_t count_wrong(const std::vector<Entry<Kmer>>& entries) const;
  /// The k-mers that are not in exactly one contig, the branches that contigs pass, and the ends that could
  /// go on.
  uint64_t count_wrong(const Contigs& contigs) const;

 private:
  uint64_t count_of(const std::string& kmer) const;
  uint64_t kept() const;
  std::vector<std::string> successors(const std::string& kmer) const;
  /// Returns the k-mer that follows with no branch in between, or an empty string.
  std::string only_successor(const std::string& kmer) const;

  scree::Runtime& rt_;
  unsigned k_;
  uint64_t least_count_;
  std::unordered_map<std::string, uint64_t> counts_;  // Only PE 0 has any.
};

}  // namespace kmer
