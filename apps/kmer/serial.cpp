#include "kmer/serial.hpp"

#include <unordered_set>

#include "common/ordering.hpp"

namespace kmer {
namespace {

std::string reverse_complement(const std::string& letters) {
  std::string other(letters.rbegin(), letters.rend());
  for (char& letter : other) letter = "TGCA"[std::string_view("ACGT").find(letter)];
  return other;
}

std::string canonical_letters(const std::string& letters) {
  return std::min(letters, reverse_complement(letters));
}

}  // namespace

void SerialCounts::count(const std::vector<Base>& bases) {
  std::string known;
  for (const Base base : app::gather_on_first(rt_, bases)) {
    known = base == io::kNoBase ? "" : known.substr(known.size() == k_ ? 1 : 0) + io::kBaseLetters[base];
    if (known.size() == k_) ++counts_[canonical_letters(known)];
  }
}

/// Returns 0 if the k-mer is too rare.
uint64_t SerialCounts::count_of(const std::string& kmer) const {
  const auto found = counts_.find(canonical_letters(kmer));
  return found != counts_.end() && found->second >= least_count_ ? found->second : 0;
}

uint64_t SerialCounts::kept() const {
  return std::count_if(counts_.begin(), counts_.end(),
                       [&](const auto& entry) { return entry.second >= least_count_; });
}

template <class Kmer>
uint64_t SerialCounts::count_wrong(const std::vector<Entry<Kmer>>& entries) const {
  uint64_t seen = 0, right = 0;
  std::string previous;
  app::merge_on_first(rt_, entries, [&](const Entry<Kmer>& entry) {
    const std::string letters = letters_of(entry.kmer, k_);
    ++seen;
    right += letters > previous && counts_.contains(letters) && count_of(letters) == entry.count;
    previous = letters;
  });
  return rt_.broadcast(std::max(seen, kept()) - right, 0);
}

template uint64_t SerialCounts::count_wrong(const std::vector<Entry<uint64_t>>&) const;
template uint64_t SerialCounts::count_wrong(const std::vector<Entry<Wide>>&) const;

std::vector<std::string> SerialCounts::successors(const std::string& kmer) const {
  std::vector<std::string> found;
  for (const char letter : std::string_view(io::kBaseLetters)) {
    if (count_of(kmer.substr(1) + letter) != 0) found.push_back(kmer.substr(1) + letter);
  }
  return found;
}

std::string SerialCounts::only_successor(const std::string& kmer) const {
  const std::vector<std::string> next = successors(kmer);
  return next.size() == 1 && successors(reverse_complement(next[0])).size() == 1 ? next[0] : "";
}

uint64_t SerialCounts::count_wrong(const Contigs& contigs) const {
  std::unordered_set<std::string> used;
  uint64_t wrong = 0;
  contigs.for_each_on_first([&](const Contig& contig) {
    std::unordered_set<std::string> own;
    const std::string first = contig.letters.substr(0, k_);
    std::string last;
    for (size_t at = 0; at + k_ <= contig.letters.size(); ++at) {
      const std::string kmer = contig.letters.substr(at, k_);
      wrong += count_of(kmer) == 0 || !used.insert(canonical_letters(kmer)).second ||
               (at > 0 && only_successor(last) != kmer);
      own.insert(canonical_letters(kmer));
      last = kmer;
    }
    for (const std::string& end : {last, reverse_complement(first)}) {
      const std::string next = only_successor(end);
      wrong += !next.empty() && !own.contains(canonical_letters(next));
    }
    wrong += contig.circular && only_successor(last) != first;
  });
  return rt_.broadcast(wrong + (used.size() != kept() ? 1 : 0), 0);
}

}  // namespace kmer
