// Walking a path message by message would take a round trip for each base. Instead every node looks twice as
// far back in each round, so a path of n nodes takes log n epochs.
#include "kmer/paths.hpp"

namespace kmer {
namespace {

/// An arc adds this and its source to the word of its target. If only one has, the word names the source.
constexpr uint64_t kArrival = uint64_t{1} << 56;
SCREE_FN bool is_single(uint64_t arrivals) { return arrivals / kArrival == 1; }

/// Runs on the PE that has the k-mer, if any has.
struct Probe {
  struct Message {
    Kmer kmer;
    uint64_t source_and_strand;
  };
  scree::MapRef<Kmer, uint64_t> numbers;
  scree::ArrayRef<uint64_t> arrivals;

  template <class Ctx>
  SCREE_FN void operator()(Ctx& ctx, const Message& message) const {
    const uint64_t* number = numbers.find(message.kmer);
    if (number != nullptr)
      ctx.add(arrivals, 2 * *number + message.source_and_strand % 2,
              kArrival + message.source_and_strand / 2);
  }
};

/// Asks for the four possible successors of a node.
struct SendProbes {
  scree::ArrayRef<Kmer> kmers;
  scree::MapRef<Kmer, uint64_t> numbers;
  unsigned k;

  SCREE_FN void operator()(scree::Context<Probe>& ctx, size_t j) const {
    const uint64_t node = 2 * kmers.global_index(j / 2) + j % 2;
    const Strands strands = Strands::of(kmers.local_data()[j / 2], k);
    // Both strands of a palindrome are the same. Arcs arrive at its first node and leave from its second, so
    // that a path ends there instead of turning back on itself.
    if (j % 2 == 0 && strands.forward == strands.reverse) return;
    for (Base base = 0; base < 4; ++base) {
      Strands next = j % 2 == 0 ? strands : strands.flipped();
      next.push(base);
      const Kmer kmer = next.canonical();
      ctx.send(numbers.owner(kmer), Probe::Message{kmer, 2 * node + (next.is_canonical() ? 0 : 1)});
    }
  }
};

/// The arcs that leave a node mirror those that arrive at its other strand.
struct FetchDepartures {
  scree::ArrayRef<uint64_t> arrivals;
  uint64_t* departures;

  SCREE_FN void operator()(scree::Context<>& ctx, size_t j) const {
    const uint64_t own = arrivals.local_data()[j];
    if (is_single(own)) ctx.get_into(departures + j, arrivals, (own % kArrival) ^ 1);
  }
};

/// A node follows another on a path if the arc between them is the only one at either end.
struct Link {
  const uint64_t* arrivals;
  const uint64_t* departures;
  scree::ArrayRef<Place> places;

  SCREE_FN void operator()(size_t j) const {
    const uint64_t node = places.global_index(j), source = arrivals[j] % kArrival;
    const bool follows = is_single(arrivals[j]) && is_single(departures[j]) && source / 2 != node / 2;
    places.local_data()[j] = {follows ? node | Place::kOnCycle : node, 0, source};
  }
};

/// Until a node has seen the start of its path, it takes the smallest node so far for the start of a cycle.
SCREE_FN bool is_looking(const Place& place) { return place.start >= Place::kOnCycle; }

struct LookBack {
  scree::ArrayRef<Place> places;
  Place* seen;

  SCREE_FN void operator()(scree::Context<>& ctx, size_t j) const {
    const Place& own = places.local_data()[j];
    if (is_looking(own)) ctx.get_into(seen + j, places, own.behind);
  }
};

/// Returns whether the node has found a better start.
struct Leap {
  Place* places;
  const Place* seen;
  uint64_t distance;  // The node behind is so many steps away.

  SCREE_FN bool operator()(size_t j) const {
    Place& own = places[j];
    if (!is_looking(own)) return false;
    own.behind = seen[j].behind;
    if (seen[j].start >= own.start) return false;
    own.start = seen[j].start;
    own.steps = distance + seen[j].steps;
    return true;
  }
};

void link(scree::Runtime& rt, const scree::Array<Kmer>& kmers, const KmerMap& numbers, unsigned k,
          scree::Layout layout, const scree::Array<Place>& places) {
  const size_t n = places.local_size();
  auto arrivals = rt.array<uint64_t>(places.size(), layout);
  rt.for_each(n, SendProbes{kmers.ref(), numbers.ref(), k}, Probe{numbers.ref(), arrivals.ref()});

  auto departures = rt.buffer<uint64_t>(n);
  rt.for_each(n, FetchDepartures{arrivals.ref(), departures.data()});
  rt.local_for(n, Link{arrivals.local_data(), departures.data(), places.ref()});
}

}  // namespace

std::vector<Place> find_places(scree::Runtime& rt, const scree::Array<Kmer>& kmers, const KmerMap& numbers,
                               unsigned k, const app::Progress& progress) {
  progress("linking k-mers");
  const scree::Layout layout = scree::Layout::interleaved(2);  // Both nodes lie beside their k-mer.
  auto places = rt.array<Place>(2 * kmers.size(), layout);
  link(rt, kmers, numbers, k, layout, places);

  const size_t n = places.local_size();
  auto seen = rt.buffer<Place>(n);
  for (uint64_t distance = 1;; distance *= 2) {
    progress("walking paths of " + std::to_string(distance) + " k-mers");
    rt.for_each(n, LookBack{places.ref(), seen.data()});
    if (rt.reduce(n, scree::Op::sum, Leap{places.local_data(), seen.data(), distance}) == 0)
      return places.local_to_host();
  }
}

}  // namespace kmer
