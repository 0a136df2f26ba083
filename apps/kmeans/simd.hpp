// Declares the CPU backend's forms of the two loops of share.hpp. They use the widest vectors that the
// processor has, whatever the build's flags.
#pragma once

#include "kmeans/points_ref.hpp"

namespace kmeans::simd {

/// A loop's `scratch` has room for the coordinates of this many points.
inline constexpr size_t kMostTilePoints = 16;

struct Search {
  PointsRef points;
  const uint32_t* list;
  size_t count;
  CentersRef centers;
  Nearest* nearest;
};

struct TryCandidates {
  PointsRef points;
  Sample sample;
  CentersRef candidates;
  double* gains;
};

void run(const Search& loop, double* scratch);
void run(const TryCandidates& loop, double* scratch);

}  // namespace kmeans::simd
