// Defines how kernels see points, and how they measure distances.
//
// A "square" is a squared distance. It is always summed from differences: the form |x|² - 2xc + |c|² takes
// half the operations, but loses all precision far from the origin.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include <scree/scree.hpp>

namespace kmeans {

using std::size_t;
using std::uint32_t;
using std::uint64_t;

/// The centers lie one after another, in the backend's memory.
struct CentersRef {
  const double* coordinates;
  size_t size, dimensions;

  SCREE_FN const double* operator[](size_t k) const { return coordinates + k * dimensions; }
};

/// A loop prefetches the point that it will reach after so many others.
inline constexpr size_t kLookAhead = 16;

struct PointsRef {
  const double* coordinates;
  size_t size, dimensions;
  size_t point_stride;
  size_t dimension_stride;  // On the host it is always 1, which lets the compiler use vectors.

  SCREE_FN double at(size_t i, size_t d) const {
#ifdef __CUDA_ARCH__
    return coordinates[i * point_stride + d * dimension_stride];
#else
    return coordinates[i * point_stride + d];
#endif
  }

  SCREE_FN double square(size_t i, const double* center) const {
    // With several sums, an addition need not wait for the one before it.
    constexpr size_t kSums = 4;
    double sums[kSums] = {}, rest = 0;
    size_t d = 0;
    for (; d + kSums <= dimensions; d += kSums)
      for (size_t s = 0; s < kSums; ++s) sums[s] += squared(at(i, d + s) - center[d + s]);
    for (; d < dimensions; ++d) rest += squared(at(i, d) - center[d]);
    return (sums[0] + sums[2]) + (sums[1] + sums[3]) + rest;
  }

  /// Calls `visit(k, square)` for each center in order. A coordinate is loaded once for several centers.
  template <class Visit>
  SCREE_FN void for_each_square(size_t i, CentersRef centers, Visit visit) const {
    constexpr size_t kAtOnce = 4;
    size_t k = 0;
    for (; k + kAtOnce <= centers.size; k += kAtOnce) {
      double squares[kAtOnce] = {};
      for (size_t d = 0; d < dimensions; ++d)
        for (size_t c = 0; c < kAtOnce; ++c) squares[c] += squared(at(i, d) - centers[k + c][d]);
      for (size_t c = 0; c < kAtOnce; ++c) visit(k + c, squares[c]);
    }
    for (; k < centers.size; ++k) visit(k, square(i, centers[k]));
  }

  /// Asks a CPU's cache for a point's first coordinates, after which the processor sees the pattern itself.
  SCREE_FN void prefetch([[maybe_unused]] size_t i) const {
#ifndef __CUDA_ARCH__
    constexpr size_t kPerLine = 8, kMost = 32;
    const double* first = coordinates + i * point_stride;
    const size_t count = dimensions < kMost ? dimensions : kMost;
    for (size_t d = 0; d < count - 1; d += kPerLine) __builtin_prefetch(first + d);
    __builtin_prefetch(first + count - 1);
#endif
  }

  SCREE_FN static double squared(double x) { return x * x; }
};

/// This is the result of a search: a point's nearest center, and its squares from the nearest two.
struct Nearest {
  uint32_t center = 0;
  double least = HUGE_VAL, second = HUGE_VAL;
};

/// These are points that were drawn with odds in proportion to their squares, up to certainty at
/// `sure_square`.
struct Sample {
  const uint32_t* list;
  size_t size;
  const double* squares;  // Every point has one, whether it was drawn or not.
  double sure_square;

  /// Returns the number of points for which one with this square stands.
  SCREE_FN double weight(double square) const { return square < sure_square ? sure_square / square : 1; }
};

inline constexpr size_t kMostCandidates = 8;

}  // namespace kmeans
