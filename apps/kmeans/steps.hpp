// These are the two steps of k-means that look at every point, and so run on the backend.
#pragma once

#include <optional>
#include <span>

#include "kmeans/kmeans.hpp"

namespace kmeans {

/// Says where in a cluster's totals each sum of its points lies.
struct Totals {
  static constexpr size_t kPoints = 0, kSquares = 1, kNewcomers = 2;
  /// The offsets from the center follow, one for each dimension. They are small, so they add up precisely.
  static constexpr size_t kOffsets = 3;
};

/// Every call but labels() is collective.
class Steps {
 public:
  Steps(scree::Runtime& rt, const io::Points& points, size_t clusters);

  /// Forgets all centers and labels.
  void reset();

  /// Takes note of one more center, if given one. Then draws a point, with odds in proportion to its squared
  /// distance from the nearest center, and returns its row; nothing if every point is on a center. The draw
  /// does not depend on which PE has which point.
  std::optional<uint64_t> draw_row(std::span<const double> new_center, uint64_t random);

  /// Labels each point with its nearest center, and returns each cluster's Totals, `width()` apart.
  std::vector<double> assign(const std::vector<double>& centers);
  size_t width() const { return Totals::kOffsets + dimensions_; }

  std::vector<uint32_t> labels() const { return labels_.to_host(); }

 private:
  scree::Runtime& rt_;
  size_t dimensions_, clusters_;
  scree::Buffer<double> coordinates_, squares_, centers_, new_center_;
  scree::Buffer<uint64_t> rows_;
  scree::Buffer<uint32_t> labels_;
  scree::Array<double> totals_;
};

}  // namespace kmeans
