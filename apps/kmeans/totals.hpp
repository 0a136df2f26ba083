// Defines the sums over a cluster's points, from which its size, mean and inertia follow.
#pragma once

#include "kmeans/sums.hpp"

namespace kmeans {

/// Says where in a cluster's totals each sum lies. The clusters' totals lie one after another.
struct Totals {
  static constexpr size_t kPoints = 0, kSquares = 1, kNewcomers = 2;
  /// The offsets from the center follow, one for each dimension. They are small, so they add up precisely.
  static constexpr size_t kOffsets = 3;

  SCREE_FN static size_t width(size_t dimensions) { return kOffsets + dimensions; }
};

/// As a loop's body, this adds each point to the totals of its label.
struct Tally {
  PointsRef points;
  CentersRef centers;
  uint32_t* labels;
  SumsRef totals;

  SCREE_FN void operator()(size_t i) const { add(i, labels[i], 1); }

  /// Adds a point to the totals of cluster `k`, or with a `sign` of -1 takes it out. Returns those totals.
  SCREE_FN double* add(size_t i, size_t k, double sign) const {
    double* sums = totals.copy(i) + k * Totals::width(points.dimensions);
    scree::atomic_add(sums + Totals::kPoints, sign);
    scree::atomic_add(sums + Totals::kSquares, sign * points.square(i, centers[k]));
    for (size_t d = 0; d < points.dimensions; ++d)
      scree::atomic_add(sums + Totals::kOffsets + d, sign * (points.at(i, d) - centers[k][d]));
    return sums;
  }
};

}  // namespace kmeans
