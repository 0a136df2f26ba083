#include "kmer/contigs.hpp"

#include "common/ordering.hpp"
#include "kmer/paths.hpp"

namespace kmer {
namespace {

/// Collective. Puts the k-mers of all PEs in order, and each one's index in `numbers`.
scree::Array<Kmer> number_kmers(scree::Runtime& rt, std::vector<Entry> entries, KmerMap& numbers) {
  std::vector<Kmer> own(entries.size());
  std::transform(entries.begin(), entries.end(), own.begin(), std::mem_fn(&Entry::key));
  const app::Ranking ranking = app::rank_keys(rt, own);
  for (size_t i = 0; i < entries.size(); ++i) entries[i].value = ranking.ranks[i];
  numbers = map_of(rt, entries);

  auto kmers = rt.array<Kmer>(ranking.distinct, scree::Layout::cyclic());
  app::scatter(rt, kmers, ranking.ranks, own);
  return kmers;
}

}  // namespace

Contigs::Contigs(scree::Runtime& rt, std::vector<Entry> entries, unsigned k, const app::Progress& progress)
    : rt_(rt), k_(k) {
  scree::Array<Kmer> kmers;
  std::vector<Place> places;
  {
    progress("numbering k-mers");
    KmerMap numbers;
    kmers = number_kmers(rt, std::move(entries), numbers);
    places = find_places(rt, kmers, numbers, k, progress);
  }

  // Each path is there twice, once for each strand. The one with the smaller start is kept.
  steps_.reserve(kmers.local_size());
  for (const Kmer kmer : kmers.local_to_host()) {
    const Place &forward = places[2 * steps_.size()], &reverse = places[2 * steps_.size() + 1];
    steps_.push_back(forward.start < reverse.start
                         ? Step{forward.start, forward.steps, kmer}
                         : Step{reverse.start, reverse.steps, Strands::of(kmer, k).reverse});
  }
  std::sort(steps_.begin(), steps_.end());
}

void Contigs::for_each_on_first(const std::function<void(const Contig&)>& visit) const {
  Contig contig;
  const auto finish_contig = [&] {
    if (!contig.letters.empty()) visit(contig);
  };
  app::merge_on_first(rt_, steps_, [&](const Step& step) {
    if (step.steps != 0) {
      contig.letters += io::kBaseLetters[step.kmer.base(0)];
      return;
    }
    finish_contig();
    contig = {letters_of(step.kmer, k_), step.start >= Place::kOnCycle};
  });
  rt_.collectively(finish_contig);
}

}  // namespace kmer
