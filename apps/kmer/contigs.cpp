#include "kmer/contigs.hpp"

#include <algorithm>
#include <utility>

#include "common/ordering.hpp"

namespace kmer {
namespace {

/// Appends the last bases of a piece's nodes, from `begin` steps before its end until `end` steps before it.
void append(std::string& letters, const Piece& piece, unsigned begin, unsigned end) {
  while (begin-- > end) letters += io::kBaseLetters[piece.bases[begin]];
}

}  // namespace

template <class Kmer>
Contigs::Contigs(scree::Runtime& rt, Counts<Kmer> counts, unsigned k, const app::Progress& progress)
    : rt_(rt), k_(k) {
  progress("linking k-mers");
  Graph<Kmer> graph = link_kmers(rt, std::move(counts), k);
  progress("walking paths");
  const Segments segments = cut_into_segments(rt, std::move(graph));
  progress("joining segments");
  pieces_ = place_segments(rt, segments);
  std::sort(pieces_.begin(), pieces_.end());
}

template Contigs::Contigs(scree::Runtime&, Counts<uint64_t>, unsigned, const app::Progress&);
template Contigs::Contigs(scree::Runtime&, Counts<Wide>, unsigned, const app::Progress&);

void Contigs::for_each_on_first(const std::function<void(const Contig&)>& visit) const {
  Contig contig;
  std::string closing;  // The first piece of a cycle has these bases before the start, so they come last.
  const auto finish_contig = [&] {
    contig.letters += closing;
    if (!contig.letters.empty()) visit(contig);
    closing.clear();
  };
  app::merge_on_first(rt_, pieces_, [&](const Piece& piece) {
    if (piece.steps >= piece.bases.size()) return append(contig.letters, piece, piece.bases.size(), 0);
    finish_contig();
    const auto start = Strands<Wide>::of(piece.start.canonical(), k_);
    contig.circular = piece.start.is_on_cycle();
    contig.letters.resize(k_);
    spell(piece.start.is_flipped() ? start.reverse : start.forward, k_, contig.letters.data());
    append(contig.letters, piece, piece.steps, 0);
    append(closing, piece, piece.bases.size(), piece.steps + 1);
  });
  rt_.collectively(finish_contig);
}

}  // namespace kmer
