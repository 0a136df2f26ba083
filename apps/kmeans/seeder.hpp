// Chooses centers by greedy k-means++. For each center it draws several candidates among the points, with
// odds in proportion to their squares from the centers so far, and keeps the one that lowers the inertia
// most.
//
// The candidates are judged on a sample of a few hundred points for each cluster. It is drawn with the same
// odds, so it misses no point that matters much. No draw depends on which PE has which point.
#pragma once

#include <vector>

#include "common/progress.hpp"
#include "kmeans/selection.hpp"
#include "kmeans/share.hpp"

namespace kmeans {

/// This is a point's entry in a race, which the least time wins.
struct Ticket {
  double time;
  uint64_t row;
};

/// Every call is collective.
class Seeder {
 public:
  Seeder(scree::Runtime& rt, Share& share, size_t clusters);

  /// Returns a seed for each cluster, one after another. Throws BadInput if there are too few distinct
  /// points.
  std::vector<double> seeds(uint64_t random, const app::Progress& progress);

  /// Goes on from other centers, among which each point has the one of its label.
  void resume(CentersRef centers, const uint32_t* labels);

  /// Returns one more center, or nothing if every point is on a center.
  std::vector<double> next();

 private:
  struct Draw {
    Sample sample;
    std::vector<double> candidates;  // There is at least one. They are also in `candidates_`.
  };

  std::vector<double> first();
  std::vector<double> without_spares(const std::vector<double>& seeds);
  Draw draw(size_t most);
  std::vector<double> coordinates_of(const std::vector<Ticket>& tickets);
  void adopt(size_t candidate);

  scree::Runtime& rt_;
  Share& share_;
  PointsRef points_;
  size_t clusters_, most_seeds_, trials_;
  double sample_size_;
  uint64_t random_ = 0;
  uint32_t adopted_ = 0;
  double inertia_ = 0;             // This is the sum of all PEs' squares.
  scree::Buffer<double> squares_;  // Each point has its square from the nearest center.
  scree::Buffer<uint32_t> labels_;
  scree::Buffer<double> candidates_, seeds_;
  Selection sample_;
  Sums gains_, totals_;
  scree::Bag<Ticket> tickets_;
};

}  // namespace kmeans
