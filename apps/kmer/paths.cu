// Every segment looks twice as far back in each round, so a path of n segments takes log n epochs.
#include "kmer/paths.hpp"

#include <string>

#include "kmer/selection.hpp"

namespace kmer {
namespace {

struct LookBack {
  scree::ArrayRef<Place> places;
  Place* behind;

  SCREE_FN void operator()(scree::Context<>& ctx, size_t i) const {
    const Place& own = places.local_data()[i];
    if (own.start.is_on_cycle()) ctx.get_into(behind + i, places, own.behind);
  }
};

/// Returns whether the segment has found a better start.
struct Leap {
  Place* places;
  const Place* behind;

  SCREE_FN bool operator()(size_t i) const {
    Place& own = places[i];
    if (!own.start.is_on_cycle()) return false;
    const bool is_better = behind[i].start < own.start;
    if (is_better) {
      own.start = behind[i].start;
      own.steps = own.seen + behind[i].steps;
    }
    own.seen += behind[i].seen;
    own.behind = behind[i].behind;
    return is_better;
  }
};

/// Only the last segment of a path knows the starts of both strands. It leaves its choice with the first.
struct ChooseStrand {
  const Segment* segments;
  const Place* places;
  scree::ArrayRef<uint32_t> choices;

  SCREE_FN void operator()(scree::Context<>& ctx, size_t i) const {
    if (places[i].start < segments[i].mirror) ctx.put(choices, places[i].behind, 1);
  }
};

/// Both strands of a cycle start at the same k-mer, so its segments need not ask.
struct FetchChoice {
  const Place* places;
  scree::ArrayRef<uint32_t> choices;
  uint32_t* chosen;

  SCREE_FN void operator()(scree::Context<>& ctx, size_t i) const {
    if (places[i].start.is_on_cycle()) {
      chosen[i] = places[i].start.is_flipped() ? 0 : 1;
    } else {
      ctx.get_into(chosen + i, choices, places[i].behind);
    }
  }
};

/// This is the Source of a Selection.
struct ChosenPieces {
  const Segment* segments;
  const Place* places;
  const uint32_t* chosen;

  SCREE_FN bool wants(size_t i) const { return chosen[i] != 0; }
  SCREE_FN Piece item(size_t i) const { return {places[i].start, places[i].steps, segments[i].bases}; }
};

void find_starts(scree::Runtime& rt, const scree::Array<Place>& places, size_t n, const app::Progress& progress) {
  const auto behind = rt.collectively([&] { return rt.buffer<Place>(n); });
  for (uint64_t distance = 1;; distance *= 2) {
    progress("joining paths of " + std::to_string(distance) + " segments");
    rt.for_each(n, LookBack{places.ref(), behind.data()});
    if (rt.reduce(n, scree::Op::sum, Leap{places.local_data(), behind.data()}) == 0) return;
  }
}

}  // namespace

std::vector<Piece> place_segments(scree::Runtime& rt, const Segments& cut, const app::Progress& progress) {
  const size_t n = cut.segments.size();
  const Segment* segments = cut.segments.data();
  const Place* places = cut.places.local_data();
  find_starts(rt, cut.places, n, progress);

  const auto choices = rt.array<uint32_t>(cut.places.size());
  const auto chosen = rt.collectively([&] { return rt.buffer<uint32_t>(n); });
  rt.for_each(n, ChooseStrand{segments, places, choices.ref()});
  rt.for_each(n, FetchChoice{places, choices.ref(), chosen.data()});
  return rt.collectively(
      [&] { return Selection(rt, n, ChosenPieces{segments, places, chosen.data()}).items().to_host(); });
}

}  // namespace kmer
