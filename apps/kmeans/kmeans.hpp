// Clusters points that are spread over the PEs, by k-means.
#pragma once

#include "common/progress.hpp"
#include "io/point_file.hpp"

namespace kmeans {

using std::size_t;
using std::uint32_t;
using std::uint64_t;

/// Lists of points have 32 bits for each.
inline constexpr uint64_t kMaxRows = UINT32_MAX;

/// A sum is rounded differently on another number of PEs. So that choices stay the same, one sum counts as
/// less than another only if it is below this share of it.
inline constexpr double kClearlyLess = 1 - 1e-9;

struct Settings {
  uint64_t clusters = 0, restarts = 10, iterations = 300, seed = 1;
};

struct Clustering {
  std::vector<double> centers;  // They lie one after another.
  std::vector<uint64_t> sizes;
  std::vector<uint32_t> labels;  // Each of this PE's points has its nearest center here.
  double inertia = 0;            // This sums the squared distances to those centers.
  uint64_t iterations = 0;
  bool converged = false;
};

/// Collective. Returns the best of several runs of Lloyd's algorithm from greedy k-means++ seeds. Throws
/// BadInput if there are fewer distinct points than clusters.
Clustering cluster(scree::Runtime& rt, const io::Points& points, const Settings& settings,
                   const app::Progress& progress);

/// Normal clouds with a deviation of 1, around centers that are uniform in [-10, 10) in each dimension.
struct Blobs {
  uint64_t points, dimensions, blobs, seed;

  /// Each point is the same for any number of PEs.
  io::Points share(int pe, int n_pes) const;
};

/// Collective. Takes one step of Lloyd's algorithm from the result on PE 0, and counts the labels, sizes and
/// sums that it finds different, and the centers that it moves if the result claims to have converged.
uint64_t count_wrong(scree::Runtime& rt, const io::Points& points, const Clustering& result);

}  // namespace kmeans
