// Holds a PE's points as its backend reads them best, and runs the two loops that compare points with many
// centers. Those do nearly all the arithmetic, so the CPU backend has forms of its own for them, in simd.hpp.
#pragma once

#include "io/point_file.hpp"
#include "kmeans/points_ref.hpp"
#include "kmeans/sums.hpp"

namespace kmeans {

/// No call is collective.
class Share {
 public:
  /// The points must outlive this, since the CPU backend reads them in place.
  Share(scree::Runtime& rt, const io::Points& points);

  const io::Points& on_host() const { return host_; }
  PointsRef points() const { return points_; }
  const uint64_t* rows() const { return rows_; }

  /// Sets `nearest[j]` for point `list[j]` of `points`, which may be any with this share's dimensions. Of
  /// equally near centers it names the first.
  void search(PointsRef points, const uint32_t* list, size_t count, CentersRef centers, Nearest* nearest);

  /// Adds to each candidate's gain how much the squares would fall with it as a center, judging by the
  /// sample.
  void try_candidates(Sample sample, CentersRef candidates, SumsRef gains);

 private:
  scree::Runtime& rt_;
  const io::Points& host_;
  PointsRef points_;
  const uint64_t* rows_;
  scree::Buffer<double> gpu_coordinates_, cpu_scratch_;
  scree::Buffer<uint64_t> gpu_rows_;
};

}  // namespace kmeans
