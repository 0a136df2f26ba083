// Walking a path from end to end would take a message for each of its nodes, one after another. Instead a
// random sample of the nodes all walk at once, each back to the next, as in Helman and JaJa's list ranking.
// Every node is visited once, and the longest walk grows only with the logarithm of their number.
#include "kmer/segments.hpp"

#include "kmer/selection.hpp"

namespace kmer {
namespace {

constexpr uint64_t kNoNode = ~uint64_t{0};

/// This is the Source of a Selection of the nodes from which walks set out.
struct Origins {
  scree::ArrayRef<uint64_t> nodes;
  unsigned rarity;

  SCREE_FN uint64_t item(size_t j) const { return nodes.global_index(j); }
  SCREE_FN bool wants(size_t j) const {
    const uint64_t word = nodes.local_data()[j];
    return (word & Node::kVisited) == 0 && ((word & Node::kEndsPath) != 0 || is_sampled(item(j), rarity));
  }
};

struct Trail {
  uint64_t last;    // The walk has gone back from this node.
  uint64_t behind;  // It would visit this one next.
  Bases bases;      // Each node so far has its first base here.
};

/// Extends a trail for as long as it stays on this PE, and sends it on. Neighbours mostly have the same
/// minimizer, and so the same PE. A finished trail goes to the PE of its last node.
struct Walk {
  using Message = Trail;
  scree::ArrayRef<uint64_t> nodes;
  scree::BagRef<Trail> trails;
  unsigned rarity;

  template <class Ctx>
  SCREE_FN void operator()(Ctx& ctx, Trail trail) const {
    bool arrived = false;
    do {
      uint64_t& word = nodes.local(trail.behind);
      word |= Node::kVisited;
      trail.bases.push_back(word & Node::kFirstBase);
      trail.behind = (word & Node::kStartsPath) != 0 ? kNoNode : word >> Node::kFlagBits;
      arrived = trail.behind == kNoNode || is_sampled(trail.behind, rarity);
    } while (!arrived && trail.bases.size() < Bases::kCapacity && nodes.owner(trail.behind) == ctx.pe());

    if (arrived || trail.bases.size() == Bases::kCapacity) {
      ctx.push(trails, nodes.owner(trail.last), trail);
      trail = {trail.behind, trail.behind, {}};
    }
    if (!arrived) ctx.send(nodes, trail.behind, trail);
  }
};

struct SetOut {
  const uint64_t* origins;
  Walk walk;

  SCREE_FN void operator()(scree::Context<Walk>& ctx, size_t i) const {
    walk(ctx, Trail{origins[i], origins[i], {}});
  }
};

struct IsUnvisited {
  const uint64_t* nodes;

  SCREE_FN bool operator()(size_t j) const { return (nodes[j] & Node::kVisited) == 0; }
};

/// Turns a trail into a segment, whose number then replaces the word of its last node.
template <class Kmer>
struct Describe {
  const Trail* trails;
  const Kmer* kmers;
  scree::ArrayRef<uint64_t> nodes;
  Segment* segments;
  scree::ArrayRef<Place> places;
  unsigned k;

  SCREE_FN void operator()(size_t i) const {
    const Trail trail = trails[i];
    const size_t j = nodes.local_index(trail.last);
    const Kmer last = kmers[j / 2];
    const bool flipped = j % 2 == 1, starts_path = trail.behind == kNoNode;
    Segment segment;
    if ((nodes.local_data()[j] & Node::kEndsPath) != 0) segment.mirror = Start::at(last, !flipped, false);

    // A step back is a step forward on the other strand.
    auto other = flipped ? Strands<Kmer>::of(last, k) : Strands<Kmer>::of(last, k).flipped();
    Kmer least = last;
    bool least_is_flipped = flipped;
    unsigned steps = 0;
    segment.bases.push_back(last_base(other.reverse));
    for (unsigned back = 1; back < trail.bases.size(); ++back) {
      other.push(3 - trail.bases[back]);
      segment.bases.push_back(last_base(other.reverse));
      if (!starts_path && least < other.canonical()) continue;
      least = other.canonical();
      least_is_flipped = !(other.reverse < other.forward);
      steps = back;
    }
    segments[i] = segment;
    nodes.local_data()[j] = places.global_index(i);
    places.local_data()[i] = {Start::at(least, least_is_flipped, !starts_path), steps,
                              starts_path ? Place::kSettled : trail.bases.size(), places.global_index(i)};
  }
};

struct FetchSegmentBehind {
  const Trail* trails;
  scree::ArrayRef<uint64_t> numbers;
  Place* places;

  SCREE_FN void operator()(scree::Context<>& ctx, size_t i) const {
    if (trails[i].behind != kNoNode) ctx.get_into(&places[i].behind, numbers, trails[i].behind);
  }
};

scree::Bag<Trail> walk_all(scree::Runtime& rt, const scree::Array<uint64_t>& nodes, size_t n) {
  auto trails = rt.bag<Trail>();
  // A short cycle may have no node in the sample, so what is left gets a denser one, and at last all of it.
  for (const unsigned rarity : {5, 2, 0}) {
    const auto origins = rt.collectively([&] {
      auto found = Selection(rt, n, Origins{nodes.ref(), rarity}).items();
      trails.reserve(trails.local_size() + found.size() + n / Bases::kCapacity);
      return found;
    });
    const Walk walk{nodes.ref(), trails.ref(), rarity};
    rt.for_each(origins.size(), SetOut{origins.data(), walk}, walk);
    if (rt.reduce(n, scree::Op::sum, IsUnvisited{nodes.local_data()}) == 0) break;
  }
  return trails;
}

}  // namespace

template <class Kmer>
Segments cut_into_segments(scree::Runtime& rt, Graph<Kmer> graph) {
  const scree::Bag<Trail> trails = walk_all(rt, graph.nodes, 2 * graph.kmers.size());
  const size_t n = trails.local_size();
  Segments cut{rt.collectively([&] { return rt.buffer<Segment>(n); }), padded_array<Place>(rt, n)};
  rt.local_for(n, Describe<Kmer>{trails.local_data(), graph.kmers.data(), graph.nodes.ref(),
                                 cut.segments.data(), cut.places.ref(), graph.k});
  rt.for_each(n, FetchSegmentBehind{trails.local_data(), graph.nodes.ref(), cut.places.local_data()});
  return cut;
}

template Segments cut_into_segments(scree::Runtime&, Graph<uint64_t>);
template Segments cut_into_segments(scree::Runtime&, Graph<Wide>);

}  // namespace kmer
