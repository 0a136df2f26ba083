#include "kmeans/share.hpp"

#include <vector>

#include "kmeans/simd.hpp"

namespace kmeans {
namespace {

struct Search {
  PointsRef points;
  const uint32_t* list;
  CentersRef centers;
  Nearest* nearest;

  SCREE_FN void operator()(size_t j) const {
    Nearest best;
    points.for_each_square(list[j], centers, [&](size_t k, double square) {
      if (square < best.least) {
        best = {static_cast<uint32_t>(k), square, best.least};
      } else if (square < best.second) {
        best.second = square;
      }
    });
    nearest[j] = best;
  }
};

struct TryCandidates {
  PointsRef points;
  Sample sample;
  CentersRef candidates;
  SumsRef gains;

  SCREE_FN void operator()(size_t j) const {
    const double now = sample.squares[sample.list[j]], weight = sample.weight(now);
    points.for_each_square(sample.list[j], candidates, [&](size_t k, double square) {
      if (square < now) scree::atomic_add(gains.copy(j) + k, weight * (now - square));
    });
  }
};

/// Puts all points' first coordinates first, so that neighbouring threads read neighbouring words.
std::vector<double> transposed(PointsRef points) {
  std::vector<double> columns(points.size * points.dimensions);
  for (size_t i = 0; i < points.size; ++i)
    for (size_t d = 0; d < points.dimensions; ++d) columns[d * points.size + i] = points.at(i, d);
  return columns;
}

}  // namespace

Share::Share(scree::Runtime& rt, const io::Points& points)
    : rt_(rt),
      host_(points),
      points_{points.coordinates.data(), points.rows.size(), points.dimensions, points.dimensions, 1},
      rows_(points.rows.data()) {
  if (rt.backend() == scree::Backend::cpu) {
    cpu_scratch_ = rt.buffer<double>(simd::kMostTilePoints * points.dimensions);
    return;
  }
  gpu_coordinates_ = rt.buffer(transposed(points_));
  gpu_rows_ = rt.buffer(points.rows);
  points_ = {gpu_coordinates_.data(), points_.size, points_.dimensions, 1, points_.size};
  rows_ = gpu_rows_.data();
}

void Share::search(PointsRef points, const uint32_t* list, size_t count, CentersRef centers,
                   Nearest* nearest) {
  if (rt_.backend() == scree::Backend::cpu) {
    simd::run(simd::Search{points, list, count, centers, nearest}, cpu_scratch_.data());
  } else {
    rt_.local_for(count, Search{points, list, centers, nearest});
  }
}

void Share::try_candidates(Sample sample, CentersRef candidates, SumsRef gains) {
  if (rt_.backend() == scree::Backend::cpu) {
    simd::run(simd::TryCandidates{points_, sample, candidates, gains.copy(0)}, cpu_scratch_.data());
  } else {
    rt_.local_for(sample.size, TryCandidates{points_, sample, candidates, gains});
  }
}

}  // namespace kmeans
