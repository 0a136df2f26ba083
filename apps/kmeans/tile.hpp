// Implements the loops of simd.hpp for vectors of any width, with the vector types of GCC and Clang.
//
// Each lane has a point, as on a GPU, so the lanes are full for any number of centers and dimensions, and
// never have to be combined. Vectors are passed by reference, since the ABI for their values varies with the
// instruction set.
#pragma once

#include <algorithm>
#include <cstring>

#include "kmeans/simd.hpp"

namespace kmeans::simd {

/// Holds a few points dimension by dimension, as two vectors of `kWidth` lanes for each.
template <size_t kWidth>
class Tile {
 public:
  using Vector [[gnu::vector_size(kWidth * sizeof(double))]] = double;
  static constexpr size_t kVectors = 2, kPoints = kVectors * kWidth;
  static_assert(kPoints <= kMostTilePoints);

  Tile(PointsRef points, double* scratch) : points_(points), columns_(scratch) {}

  /// Takes the points of a list from number `first` on. Lanes past its end repeat its last point.
  [[gnu::always_inline]] void load(const uint32_t* list, size_t first, size_t end) {
    const auto point = [&](size_t j) { return list[std::min(j, end - 1)]; };
    const PointsRef points = points_;
    double* const columns = columns_;
    for (size_t lane = 0; lane < kPoints; ++lane) points.prefetch(point(first + kLookAhead + lane));
    // A block of columns stays in the first-level cache until all its lanes are filled.
    constexpr size_t kBlock = 64;
    for (size_t block = 0; block < points.dimensions; block += kBlock) {
      const size_t block_end = std::min(block + kBlock, points.dimensions);
      for (size_t lane = 0; lane < kPoints; lane += 2) {
        const size_t a = point(first + lane), b = point(first + lane + 1);
        for (size_t d = block; d < block_end; ++d) {
          const Pair pair = {points.at(a, d), points.at(b, d)};
          std::memcpy(columns + d * kPoints + lane, &pair, sizeof pair);
        }
      }
    }
  }

  /// Calls `visit(k, v, squares)` for each center `k` in order, and for each vector `v` of points.
  template <class Visit>
  [[gnu::always_inline]] void for_each_square(CentersRef centers, Visit visit) const {
    // Eight independent sums keep the multipliers busy, and fit in the registers of any instruction set.
    constexpr size_t kAtOnce = 8 / kVectors;
    size_t k = 0;
    for (; k + kAtOnce <= centers.size; k += kAtOnce) measure<kAtOnce>(centers, k, visit);
    for (; k < centers.size; ++k) measure<1>(centers, k, visit);
  }

 private:
  using Pair [[gnu::vector_size(2 * sizeof(double))]] = double;

  template <size_t kCenters, class Visit>
  [[gnu::always_inline]] void measure(CentersRef centers, size_t first, Visit& visit) const {
    Vector squares[kCenters][kVectors] = {};
    for (size_t d = 0; d < points_.dimensions; ++d) {
      for (size_t v = 0; v < kVectors; ++v) {
        Vector column;
        std::memcpy(&column, columns_ + d * kPoints + v * kWidth, sizeof column);
        for (size_t c = 0; c < kCenters; ++c) {
          const Vector offsets = column - centers[first + c][d];
          squares[c][v] += offsets * offsets;
        }
      }
    }
#pragma GCC unroll 4
    for (size_t c = 0; c < kCenters; ++c)
#pragma GCC unroll 2
      for (size_t v = 0; v < kVectors; ++v) visit(first + c, v, squares[c][v]);
  }

  PointsRef points_;
  double* columns_;
};

template <size_t kWidth>
[[gnu::always_inline]] inline void run_in_tiles(Search loop, double* scratch) {
  using Points = Tile<kWidth>;
  using Vector = typename Points::Vector;
  Points tile(loop.points, scratch);
  for (size_t first = 0; first < loop.count; first += Points::kPoints) {
    tile.load(loop.list, first, loop.count);
    Vector center[Points::kVectors] = {}, least[Points::kVectors], second[Points::kVectors];
    for (size_t v = 0; v < Points::kVectors; ++v) least[v] = second[v] = Vector{} + HUGE_VAL;
    tile.for_each_square(loop.centers, [&](size_t k, size_t v, const Vector& squares) {
      const Vector loser = squares > least[v] ? squares : least[v];
      second[v] = loser < second[v] ? loser : second[v];
      center[v] = squares < least[v] ? static_cast<double>(k) - Vector{} : center[v];
      least[v] = squares < least[v] ? squares : least[v];
    });
    for (size_t p = 0; p < std::min(Points::kPoints, loop.count - first); ++p) {
      const size_t v = p / kWidth, lane = p % kWidth;
      loop.nearest[first + p] = {static_cast<uint32_t>(center[v][lane]), least[v][lane], second[v][lane]};
    }
  }
}

template <size_t kWidth>
[[gnu::always_inline]] inline void run_in_tiles(TryCandidates loop, double* scratch) {
  using Points = Tile<kWidth>;
  using Vector = typename Points::Vector;
  Points tile(loop.points, scratch);
  Vector gains[kMostCandidates] = {};
  for (size_t first = 0; first < loop.sample.size; first += Points::kPoints) {
    tile.load(loop.sample.list, first, loop.sample.size);
    // A lane without a point has a square of 0, and so gains nothing.
    Vector now[Points::kVectors] = {}, weights[Points::kVectors] = {};
    for (size_t p = 0; p < std::min(Points::kPoints, loop.sample.size - first); ++p) {
      const double square = loop.sample.squares[loop.sample.list[first + p]];
      now[p / kWidth][p % kWidth] = square;
      weights[p / kWidth][p % kWidth] = loop.sample.weight(square);
    }
    tile.for_each_square(loop.candidates, [&](size_t k, size_t v, const Vector& squares) {
      gains[k] += weights[v] * (squares < now[v] ? now[v] - squares : Vector{});
    });
  }
  for (size_t k = 0; k < loop.candidates.size; ++k)
    for (size_t lane = 0; lane < kWidth; ++lane) loop.gains[k] += gains[k][lane];
}

}  // namespace kmeans::simd
