// Adds up terms from all points on their own PEs, so that only the sums cross the network.
#pragma once

#include <vector>

#include "kmeans/points_ref.hpp"

namespace kmeans {

struct SumsRef {
  double* cells;
  size_t size;
  uint32_t copy_mask;

  /// Returns the copy of the sums to which thread `i` adds, with scree::atomic_add.
  SCREE_FN double* copy(size_t i) const { return cells + (i & copy_mask) * size; }
};

/// A GPU has many copies of the sums, so that its threads seldom meet at one address.
class Sums {
 public:
  Sums() = default;
  /// Each of `size` sums gets about so many terms on this PE.
  Sums(scree::Runtime& rt, size_t size, size_t terms);

  SumsRef ref() const { return {cells_.data(), size_, copies_ - 1}; }

  /// Collective. Returns the sums over all PEs, with the same bits on each, and starts again from 0.
  std::vector<double> take(scree::Runtime& rt);

 private:
  size_t size_ = 0;
  uint32_t copies_ = 1;
  scree::Buffer<double> cells_, folded_;
};

}  // namespace kmeans
