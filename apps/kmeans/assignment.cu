#include "kmeans/assignment.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace kmeans {
namespace {

constexpr uint32_t kNoCluster = UINT32_MAX;

/// These turn a square into bounds on the distance. They cover the rounding of a million dimensions, and
/// squares that underflow.
SCREE_FN double at_most(double square) { return sqrt(square) * (1 + 1e-9) + 1e-150; }
SCREE_FN double at_least(double square) { return sqrt(square) * (1 - 1e-9); }

/// This is what the kernels share.
struct Clusters : Tally {
  const Motion* motions;
  Bounds* bounds;

  /// Stores a point's bounds, and says whether another center may be as near as its own.
  SCREE_FN bool set_bounds(size_t i, double upper, double lower) const {
    const double across_gap = motions[labels[i]].gap - upper;
    bounds[i] = {upper, lower > across_gap ? lower : across_gap};
    return upper >= bounds[i].lower;
  }
};

/// Widens a point's bounds by the centers' motion, and says whether they now cross.
struct Loosen : Clusters {
  SCREE_FN bool operator()(size_t i) const {
    if (labels[i] == kNoCluster) return true;
    const Motion& motion = motions[labels[i]];
    return set_bounds(i, bounds[i].upper + motion.own, bounds[i].lower - motion.others);
  }
};

/// Measures the distance to a point's own center, and says whether its bounds still cross.
struct Tighten : Clusters {
  void prefetch(size_t i) const { points.prefetch(i); }

  SCREE_FN bool operator()(size_t i) const {
    if (labels[i] == kNoCluster) return true;
    return set_bounds(i, at_most(points.square(i, centers[labels[i]])), bounds[i].lower);
  }
};

/// Moves a point to the center that a search has found.
struct Settle : Clusters {
  const uint32_t* list;
  const Nearest* nearest;

  SCREE_FN void operator()(size_t j) const {
    const uint32_t i = list[j], own = labels[i];
    const Nearest found = nearest[j];
    bounds[i] = {at_most(found.least), at_least(found.second)};
    if (found.center == own) return;
    if (own != kNoCluster) {
      // Staying put at a tie keeps a point from going to and fro. Its bounds then cross, as they should.
      if (points.square(i, centers[own]) <= points.square(i, centers[found.center])) return;
      add(i, own, -1);
    }
    scree::atomic_add(add(i, found.center, 1) + Totals::kNewcomers, 1);
    labels[i] = found.center;
  }
};

/// Returns how many points go through the kernels together. A CPU's should stay in its cache meanwhile.
size_t stretch_for(scree::Backend backend, PointsRef points) {
  constexpr size_t kCachedCoordinates = 1 << 16, kOnGpu = 1 << 22;
  const size_t on_cpu = std::clamp<size_t>(kCachedCoordinates / points.dimensions, 512, 4096);
  return std::min(points.size, backend == scree::Backend::cpu ? on_cpu : kOnGpu);
}

}  // namespace

Assignment::Assignment(scree::Runtime& rt, Share& share, size_t clusters)
    : rt_(rt),
      share_(share),
      points_(share.points()),
      clusters_(clusters),
      stretch_(stretch_for(rt.backend(), points_)) {
  rt.collectively([&] {
    last_centers_.resize(clusters * points_.dimensions);
    centers_ = rt.buffer(last_centers_);
    motions_ = rt.buffer<Motion>(clusters);
    std::vector<uint32_t> numbers(clusters);
    std::iota(numbers.begin(), numbers.end(), 0);
    all_centers_ = rt.buffer(numbers);
    labels_ = rt.buffer<uint32_t>(points_.size);
    bounds_ = rt.buffer<Bounds>(points_.size);
    nearest_ = rt.buffer<Nearest>(std::max(stretch_, clusters));
    crossed_ = Selection(rt, stretch_);
    unsure_ = Selection(rt, stretch_);
    totals_ = Sums(rt, clusters * Totals::width(points_.dimensions), points_.size / clusters);
  });
}

void Assignment::reset() { labels_.fill(kNoCluster); }

CentersRef Assignment::upload(const std::vector<double>& centers) {
  centers_.from_host(centers);
  return this->centers();
}

std::vector<double> Assignment::update(const std::vector<double>& centers) {
  const CentersRef now = upload(centers);
  motions_.from_host(motions_to(centers));
  last_centers_ = centers;

  const Clusters clusters{{points_, now, labels_.data(), totals_.ref()}, motions_.data(), bounds_.data()};
  for (size_t first = 0; first < points_.size; first += stretch_) {
    size_t count = std::min(stretch_, points_.size - first);
    count = crossed_.select(rt_, Stretch{first}, count, Loosen{clusters});
    count = unsure_.select(rt_, crossed_.list(), count, Tighten{clusters});
    share_.search(points_, unsure_.list(), count, now, nearest_.data());
    rt_.local_for(count, Settle{clusters, unsure_.list(), nearest_.data()});
  }
  return totals_.take(rt_);
}

std::vector<double> Assignment::recount() {
  rt_.local_for(points_.size, Tally{points_, centers(), labels_.data(), totals_.ref()});
  return totals_.take(rt_);
}

/// The centers must have been uploaded.
std::vector<Motion> Assignment::motions_to(const std::vector<double>& centers) {
  const size_t dimensions = points_.dimensions;
  const auto as_points = [&](const double* coordinates) {
    return PointsRef{coordinates, clusters_, dimensions, dimensions, 1};
  };

  std::vector<Motion> motions(clusters_);
  double most = 0, second_most = 0;
  for (size_t k = 0; k < clusters_; ++k) {
    motions[k].own = at_most(as_points(centers.data()).square(k, &last_centers_[k * dimensions]));
    second_most = std::max(second_most, std::min(most, motions[k].own));
    most = std::max(most, motions[k].own);
  }
  for (Motion& motion : motions) motion.others = motion.own == most ? second_most : most;

  // A gap costs as much as a point's search, so gaps pay only if this PE has many more points than centers.
  constexpr size_t kLeastPointsForGap = 16;
  if (points_.size >= kLeastPointsForGap * clusters_) {
    share_.search(as_points(centers_.data()), all_centers_.data(), clusters_, this->centers(),
                  nearest_.data());
    const std::vector<Nearest> neighbours = nearest_.to_host(0, clusters_);
    for (size_t k = 0; k < clusters_; ++k) motions[k].gap = at_least(neighbours[k].second);
  }
  return motions;
}

}  // namespace kmeans
