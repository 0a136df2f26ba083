// Checks a result for --verify.
#include <algorithm>
#include <cmath>

#include "kmeans/kmeans.hpp"

namespace kmeans {
namespace {

constexpr double kRounding = 1e-9;

uint64_t count_wrong_serially(const std::vector<double>& coordinates, const std::vector<uint32_t>& labels,
                              size_t dimensions, const Clustering& result) {
  const size_t clusters = result.sizes.size();
  std::vector<double> offsets(clusters * dimensions), squares(clusters);
  std::vector<uint64_t> sizes(clusters);
  uint64_t wrong = 0;
  double inertia = 0;
  for (size_t i = 0; i < labels.size(); ++i) {
    const auto offset = [&](size_t k, size_t d) {
      return coordinates[i * dimensions + d] - result.centers[k * dimensions + d];
    };
    for (size_t k = 0; k < clusters; ++k) {
      squares[k] = 0;
      for (size_t d = 0; d < dimensions; ++d) squares[k] += offset(k, d) * offset(k, d);
    }
    const size_t own = labels[i];
    wrong += squares[own] > (1 + kRounding) * *std::min_element(squares.begin(), squares.end());
    inertia += squares[own];
    ++sizes[own];
    for (size_t d = 0; d < dimensions; ++d) offsets[own * dimensions + d] += offset(own, d);
  }

  wrong += sizes != result.sizes;
  wrong += std::abs(inertia - result.inertia) > kRounding * inertia;
  for (size_t at = 0; result.converged && at < offsets.size(); ++at) {
    const double scale = std::abs(result.centers[at]) + std::sqrt(inertia);
    wrong += std::abs(offsets[at]) > kRounding * scale * static_cast<double>(sizes[at / dimensions]);
  }
  return wrong;
}

}  // namespace

uint64_t count_wrong(scree::Runtime& rt, const io::Points& points, const Clustering& result) {
  const std::vector<double> coordinates = app::gather_on_first(rt, points.coordinates);
  const std::vector<uint32_t> labels = app::gather_on_first(rt, result.labels);
  return rt.broadcast(rt.pe() == 0 ? count_wrong_serially(coordinates, labels, points.dimensions, result) : 0,
                      0);
}

}  // namespace kmeans
