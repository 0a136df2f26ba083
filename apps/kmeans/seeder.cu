#include "kmeans/seeder.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "common/failure.hpp"
#include "common/kernels.hpp"
#include "kmeans/kmeans.hpp"
#include "kmeans/spares.hpp"
#include "kmeans/totals.hpp"

namespace kmeans {
namespace {

/// With so many points for each cluster in the sample, a gain is known to within about a seventh.
constexpr double kSampledForCluster = 256;

/// About so many points finish a race, or fewer. They are all in the sample, which is larger.
constexpr size_t kFinishers = 3 * kMostCandidates;

/// In a draw, each point has a random number from its row, and odds by its share of the inertia.
struct Lottery {
  const double* squares;
  const uint64_t* rows;
  double inertia;
  uint64_t random;

  SCREE_FN double uniform(size_t i) const { return app::fraction(app::draw(0, random + rows[i])); }
  /// Says whether a point is in a sample of about `size` points.
  SCREE_FN bool is_among(size_t i, double size) const { return uniform(i) * inertia < size * squares[i]; }
};

struct IsSampled : Lottery {
  double size;

  SCREE_FN bool operator()(size_t i) const { return is_among(i, size); }
};

/// This is a race of exponential times, which a point wins with odds in proportion to its square. That needs
/// no prefix sums, and so no order among the points. Only the few that beat a time limit hand in a ticket.
struct Race : Lottery {
  const uint32_t* list;
  scree::BagRef<Ticket> tickets;

  SCREE_FN void operator()(scree::Context<>& ctx, size_t j) const {
    const uint32_t i = list[j];
    // Since -log(1 - u) is at least u, this spares nearly all points the logarithm.
    if (!is_among(i, kFinishers)) return;
    const double time = -log(1 - uniform(i)) * (inertia / squares[i]);
    if (time < kFinishers) ctx.push(tickets, ctx.pe(), Ticket{time, rows[i]});
  }
};

/// Takes note of a new center, and returns a point's square.
struct Adopt {
  PointsRef points;
  const double* center;
  uint32_t label;
  double* squares;
  uint32_t* labels;

  SCREE_FN double operator()(size_t i) const {
    if (i + kLookAhead < points.size) points.prefetch(i + kLookAhead);
    const double square = points.square(i, center);
    if (square < squares[i]) {
      squares[i] = square;
      labels[i] = label;
    }
    return squares[i];
  }
};

struct MeasureFromLabel {
  PointsRef points;
  CentersRef centers;
  const uint32_t* labels;
  double* squares;

  SCREE_FN double operator()(size_t i) const { return squares[i] = points.square(i, centers[labels[i]]); }
};

/// Many clusters need many candidates, because few points then lie in one that has no center yet. With few
/// clusters, fewer candidates keep the restarts different.
size_t trials_for(size_t clusters) { return std::min(2 + clusters / 2, kMostCandidates); }

}  // namespace

Seeder::Seeder(scree::Runtime& rt, Share& share, size_t clusters)
    : rt_(rt),
      share_(share),
      points_(share.points()),
      clusters_(clusters),
      most_seeds_(clusters + spares_for(clusters)),
      trials_(trials_for(clusters)),
      sample_size_(kSampledForCluster * static_cast<double>(clusters)),
      tickets_(rt.bag<Ticket>()) {
  rt.collectively([&] {
    squares_ = rt.buffer<double>(points_.size);
    labels_ = rt.buffer<uint32_t>(points_.size);
    candidates_ = rt.buffer<double>(trials_ * points_.dimensions);
    sample_ = Selection(rt, points_.size);
    gains_ = Sums(rt, trials_, points_.size);
    tickets_.reserve(2 * kFinishers);
    if (most_seeds_ == clusters) return;
    seeds_ = rt.buffer<double>(most_seeds_ * points_.dimensions);
    totals_ = Sums(rt, most_seeds_ * Totals::width(points_.dimensions), points_.size / most_seeds_);
  });
}

std::vector<double> Seeder::seeds(uint64_t random, const app::Progress& progress) {
  random_ = random;
  std::vector<double> seeds;
  for (adopted_ = 0; adopted_ < most_seeds_;) {
    progress(app::text("seed ", adopted_ + 1));
    const std::vector<double> seed = adopted_ == 0 ? first() : next();
    if (seed.empty()) break;
    seeds.insert(seeds.end(), seed.begin(), seed.end());
  }
  if (adopted_ < clusters_)
    throw app::BadInput(
        app::text("--clusters ", clusters_, ": the number of distinct points is only ", adopted_));
  return adopted_ == clusters_ ? seeds : without_spares(seeds);
}

std::vector<double> Seeder::without_spares(const std::vector<double>& seeds) {
  std::vector<double> padded = seeds;
  padded.resize(seeds_.size());
  seeds_.from_host(padded);
  const CentersRef centers{seeds_.data(), adopted_, points_.dimensions};
  rt_.local_for(points_.size, Tally{points_, centers, labels_.data(), totals_.ref()});
  return drop_spares(seeds, totals_.take(rt_), points_.dimensions, clusters_);
}

/// All points have the same odds.
std::vector<double> Seeder::first() {
  squares_.fill(1);
  inertia_ = static_cast<double>(rt_.all_reduce(points_.size, scree::Op::sum));
  std::vector<double> center = draw(1).candidates;
  squares_.fill(HUGE_VAL);
  adopt(0);
  return center;
}

void Seeder::resume(CentersRef centers, const uint32_t* labels) {
  inertia_ =
      rt_.reduce(points_.size, scree::Op::sum, MeasureFromLabel{points_, centers, labels, squares_.data()});
}

std::vector<double> Seeder::next() {
  if (inertia_ == 0) return {};
  const auto [sample, candidates] = draw(trials_);
  const size_t dimensions = points_.dimensions, count = candidates.size() / dimensions;
  share_.try_candidates(sample, {candidates_.data(), count, dimensions}, gains_.ref());

  const std::vector<double> gains = gains_.take(rt_);
  size_t best = 0;
  for (size_t k = 1; k < count; ++k)
    if (gains[best] < kClearlyLess * gains[k]) best = k;
  adopt(best);
  const double* center = &candidates[best * dimensions];
  return {center, center + dimensions};
}

Seeder::Draw Seeder::draw(size_t most) {
  Sample sample{sample_.list(), 0, squares_.data(), inertia_ / sample_size_};
  std::vector<Ticket> winners;
  // The odds that no point finishes are e^-kFinishers.
  while (winners.empty()) {
    random_ = app::draw(0, random_);
    const Lottery lottery{squares_.data(), share_.rows(), inertia_, random_};
    sample.size = sample_.select(rt_, Stretch{0}, points_.size, IsSampled{lottery, sample_size_});
    tickets_.clear();
    rt_.for_each(sample.size, Race{lottery, sample.list, tickets_.ref()});
    winners = rt_.all_gather(tickets_.local_to_host());
  }
  std::sort(winners.begin(), winners.end(), [](const Ticket& a, const Ticket& b) {
    return std::tie(a.time, a.row) < std::tie(b.time, b.row);
  });
  winners.resize(std::min(winners.size(), most));

  std::vector<double> candidates = coordinates_of(winners);
  candidates_.from_host(candidates);
  candidates.resize(winners.size() * points_.dimensions);
  return {sample, candidates};
}

/// The result is as long as `candidates_`. A point's PE adds its coordinates to the zeros of all others.
std::vector<double> Seeder::coordinates_of(const std::vector<Ticket>& tickets) {
  const io::Points& own = share_.on_host();
  std::vector<double> coordinates(candidates_.size());
  for (size_t k = 0; k < tickets.size(); ++k) {
    const auto row = std::lower_bound(own.rows.begin(), own.rows.end(), tickets[k].row);
    if (row == own.rows.end() || *row != tickets[k].row) continue;
    std::copy_n(&own.coordinates[(row - own.rows.begin()) * own.dimensions], own.dimensions,
                &coordinates[k * own.dimensions]);
  }
  rt_.all_reduce(coordinates, scree::Op::sum);
  return coordinates;
}

void Seeder::adopt(size_t candidate) {
  const double* center = candidates_.data() + candidate * points_.dimensions;
  inertia_ = rt_.reduce(points_.size, scree::Op::sum,
                        Adopt{points_, center, adopted_++, squares_.data(), labels_.data()});
}

}  // namespace kmeans
