// Keeps each point with its nearest center while the centers move, by Hamerly's method ("Making k-means even
// faster", 2010). A point has an upper bound on the distance to its own center, and a lower bound for all
// others. While they do not cross, its coordinates are not even read. The bounds allow for rounding, so the
// labels are those that a full search would give.
#pragma once

#include <vector>

#include "kmeans/selection.hpp"
#include "kmeans/share.hpp"
#include "kmeans/totals.hpp"

namespace kmeans {

struct Bounds {
  double upper, lower;
};

/// Says how the bounds of a cluster's points have to change.
struct Motion {
  double own, others;  // Its center has moved by at most `own`, and any other by at most `others`.
  double gap;          // No other center is nearer than this to its center.
};

class Assignment {
 public:
  /// Collective.
  Assignment(scree::Runtime& rt, Share& share, size_t clusters);

  /// Forgets all labels.
  void reset();

  /// Collective. Labels each point with its nearest center, and returns the changes in the clusters' Totals
  /// from the points that came and went.
  std::vector<double> update(const std::vector<double>& centers);

  /// Collective. Returns the Totals of all points, from the centers of the last update.
  std::vector<double> recount();

  size_t dimensions() const { return points_.dimensions; }
  const scree::Buffer<uint32_t>& labels() const { return labels_; }

  /// Copies centers to the backend, where they stay until the next call or update.
  CentersRef upload(const std::vector<double>& centers);

 private:
  CentersRef centers() const { return {centers_.data(), clusters_, points_.dimensions}; }
  std::vector<Motion> motions_to(const std::vector<double>& centers);

  scree::Runtime& rt_;
  Share& share_;
  PointsRef points_;
  size_t clusters_, stretch_;
  std::vector<double> last_centers_;
  scree::Buffer<double> centers_;
  scree::Buffer<Motion> motions_;
  scree::Buffer<uint32_t> labels_, all_centers_;
  scree::Buffer<Bounds> bounds_;
  scree::Buffer<Nearest> nearest_;
  Selection crossed_, unsure_;
  Sums totals_;
};

}  // namespace kmeans
