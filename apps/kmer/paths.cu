// A segment leaps by adding what the one behind it has seen to what it has seen itself. If all leapt until
// they had found their starts, n segments would send n log n messages. Instead each leaps only until it has
// reached one of a sample. The sample is settled in the same way, and then one more leap settles the rest.
// A segment thus makes a few leaps on average, however long its path.
#include "kmer/paths.hpp"

#include "kmer/selection.hpp"

namespace kmer {
namespace {

/// Each level has one in 2^kThinning of the segments of the level below.
constexpr unsigned kThinning = 3;

/// This is the Source of a Selection of segments that are not settled, by their local indices.
struct Unsettled {
  const uint64_t* among;  // Null stands for all.
  scree::ArrayRef<Place> places;
  unsigned rarity;       // A segment must be in this sample.
  unsigned next_rarity;  // The one behind it must not be in this one.

  SCREE_FN uint64_t item(size_t j) const { return among != nullptr ? among[j] : j; }
  SCREE_FN bool wants(size_t j) const {
    const Place& own = places.local_data()[item(j)];
    return !own.is_settled() && is_sampled(places.global_index(item(j)), rarity) &&
           !is_sampled(own.behind, next_rarity);
  }
};

struct LookBack {
  const uint64_t* leapers;
  scree::ArrayRef<Place> places;
  Place* found;

  SCREE_FN void operator()(scree::Context<>& ctx, size_t j) const {
    ctx.get_into(found + j, places, places.local_data()[leapers[j]].behind);
  }
};

struct Leap {
  const uint64_t* leapers;
  Place* places;
  const Place* found;

  SCREE_FN void operator()(size_t j) const {
    Place& own = places[leapers[j]];
    const Place behind = found[j];
    // A segment that sees its least node a second time has seen all of its cycle.
    const bool settles = behind.is_settled() || behind.start.name == own.start.name;
    if (behind.start < own.start) {
      own.start = behind.start;
      own.steps = own.seen + behind.steps;
    }
    own.seen = settles ? Place::kSettled : own.seen + behind.seen;
    own.behind = behind.behind;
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

/// Every call is collective.
class Settler {
 public:
  using Indices = scree::Buffer<uint64_t>;
  static constexpr unsigned kEmptySample = 64;

  Settler(scree::Runtime& rt, const scree::Array<Place>& places) : rt_(rt), places_(places) {}

  /// Settles those of `n` segments that are in a sample. The segments behind them must be in it too.
  void settle(const uint64_t* among, size_t n, unsigned rarity) {
    const Indices level = select(among, n, rarity, kEmptySample);
    if (!anywhere(level)) return;
    const unsigned next = rarity + kThinning;
    for (Indices leapers = select(level.data(), level.size(), 0, next); anywhere(leapers);
         leapers = select(leapers.data(), leapers.size(), 0, next))
      leap(leapers);
    settle(level.data(), level.size(), next);
    leap(select(level.data(), level.size(), 0, kEmptySample));
  }

 private:
  bool anywhere(const Indices& indices) { return rt_.all_reduce(indices.size(), scree::Op::max) != 0; }

  Indices select(const uint64_t* among, size_t n, unsigned rarity, unsigned next_rarity) {
    return rt_.collectively([&] {
      return Selection(rt_, n, Unsettled{among, places_.ref(), rarity, next_rarity}).items();
    });
  }

  void leap(const Indices& leapers) {
    rt_.collectively([&] {
      if (found_.size() >= leapers.size()) return;
      found_ = {};
      found_ = rt_.buffer<Place>(leapers.size());
    });
    rt_.for_each(leapers.size(), LookBack{leapers.data(), places_.ref(), found_.data()});
    rt_.local_for(leapers.size(), Leap{leapers.data(), places_.local_data(), found_.data()});
  }

  scree::Runtime& rt_;
  const scree::Array<Place>& places_;
  scree::Buffer<Place> found_;
};

}  // namespace

std::vector<Piece> place_segments(scree::Runtime& rt, const Segments& cut) {
  const size_t n = cut.segments.size();
  const Segment* segments = cut.segments.data();
  const Place* places = cut.places.local_data();
  Settler(rt, cut.places).settle(nullptr, n, 0);

  const auto choices = rt.array<uint32_t>(cut.places.size());
  const auto chosen = rt.collectively([&] { return rt.buffer<uint32_t>(n); });
  rt.for_each(n, ChooseStrand{segments, places, choices.ref()});
  rt.for_each(n, FetchChoice{places, choices.ref(), chosen.data()});
  return rt.collectively([&] {
    return Selection(rt, n, ChosenPieces{segments, places, chosen.data()}).items().to_host();
  });
}

}  // namespace kmer
