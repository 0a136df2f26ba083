// Nodes meet at junctions: the k - 1 bases with which they start, on either strand. A junction's word in a
// map counts the nodes on each of its two sides, and sums their numbers. If each side has one node, either
// finds the other by subtracting itself. That takes two messages for each node, where asking for its four
// possible neighbours would take more, and a search for each.
#include "kmer/links.hpp"

#include <utility>

namespace kmer {
namespace {

constexpr unsigned kSumBits = 56;
constexpr uint64_t kOnFirstSide = uint64_t{0x01} << kSumBits, kOnSecondSide = uint64_t{0x10} << kSumBits;

template <class Kmer>
struct CopyKmer {
  const Entry<Kmer>* entries;
  Kmer* kmers;

  SCREE_FN void operator()(size_t i) const { kmers[i] = entries[i].kmer; }
};

/// Adds a node to its junction, or later fetches the junction's word into the node's.
template <class Kmer>
struct VisitJunction {
  const Kmer* kmers;
  scree::MapRef<Kmer, uint64_t> junctions;
  scree::ArrayRef<uint64_t> nodes;
  unsigned k;
  bool fetches;

  SCREE_FN void operator()(scree::Context<>& ctx, size_t j) const {
    auto own = Strands<Kmer>::of(kmers[j / 2], k);
    if (j % 2 == 1 && own.is_palindrome()) return;
    if (j % 2 == 1) own = own.flipped();
    const Strands<Kmer> junction{k - 1, own.forward >> 2, last_bases(own.reverse << 2, k) >> 2};
    if (fetches) {
      ctx.get_into(nodes.local_data() + j, junctions, junction.canonical(), 0);
    } else {
      const uint64_t side = junction.reverse < junction.forward ? kOnSecondSide : kOnFirstSide;
      ctx.add(junctions, junction.canonical(), side + nodes.global_index(j));
    }
  }
};

/// Turns the junctions' words into those of a k-mer's two nodes.
template <class Kmer>
struct Link {
  const Kmer* kmers;
  scree::ArrayRef<uint64_t> nodes;
  unsigned k;

  /// The node across the junction leads away from it, so this one follows its other strand.
  SCREE_FN static uint64_t look_back(uint64_t node, uint64_t junction) {
    const uint64_t across = junction - kOnFirstSide - kOnSecondSide - node;
    const bool follows = across >> kSumBits == 0 && across / 2 != node / 2;
    return follows ? (across ^ 1) << Node::kFlagBits : Node::kStartsPath;
  }

  SCREE_FN void operator()(size_t i) const {
    uint64_t* own = nodes.local_data() + 2 * i;
    const uint64_t node = nodes.global_index(2 * i);
    const uint64_t forward = look_back(node, own[0]), reverse = look_back(node + 1, own[1]);
    own[0] =
        forward | (reverse == Node::kStartsPath ? Node::kEndsPath : 0) | last_base(kmers[i] >> 2 * (k - 1));
    own[1] = reverse | (forward == Node::kStartsPath ? Node::kEndsPath : 0) | last_base(~kmers[i]);
  }
};

}  // namespace

template <class Kmer>
Graph<Kmer> link_kmers(scree::Runtime& rt, Counts<Kmer> counts, unsigned k) {
  const size_t n = counts.kept;
  auto kmers = rt.collectively([&] { return rt.buffer<Kmer>(n); });
  for (size_t copied = 0; const auto& part : counts.parts) {
    rt.local_for(part.size(), CopyKmer<Kmer>{part.data(), kmers.data() + copied});
    copied += part.size();
  }
  counts.parts.clear();

  auto nodes = padded_array<uint64_t>(rt, 2 * n);
  auto junctions = rt.map<Kmer, uint64_t>();
  // There is a junction for each k-mer, and one more for each loose end.
  const size_t share = rt.all_reduce(n, scree::Op::sum) / rt.n_pes();
  rt.collectively([&] { junctions.reserve(share + share / 16); });
  for (const bool fetches : {false, true})
    rt.for_each(2 * n, VisitJunction<Kmer>{kmers.data(), junctions.ref(), nodes.ref(), k, fetches});
  rt.local_for(n, Link<Kmer>{kmers.data(), nodes.ref(), k});
  return {k, std::move(kmers), std::move(nodes)};
}

template Graph<uint64_t> link_kmers(scree::Runtime&, Counts<uint64_t>, unsigned);
template Graph<Wide> link_kmers(scree::Runtime&, Counts<Wide>, unsigned);

}  // namespace kmer
