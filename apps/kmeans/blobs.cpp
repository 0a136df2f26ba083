// Generates points.
#include <cmath>
#include <numbers>

#include "common/kernels.hpp"
#include "kmeans/kmeans.hpp"

namespace kmeans {

io::Points Blobs::share(int pe, int n_pes) const {
  enum Stream : uint64_t { center, radius, angle };
  const auto uniform = [&](Stream stream, uint64_t i) {
    return app::fraction(app::draw(0, app::draw(stream, seed) + i));
  };

  const uint64_t first = points * pe / n_pes, end = points * (pe + 1) / n_pes;
  io::Points own{dimensions, {}, {}};
  own.coordinates.reserve((end - first) * dimensions);
  for (uint64_t point = first; point < end; ++point) {
    own.rows.push_back(point + 1);
    for (uint64_t d = 0, i = point * dimensions; d < dimensions; ++d, ++i) {
      // This is Box and Muller's transform.
      const double normal = std::sqrt(-2 * std::log(1 - uniform(radius, i))) *
                            std::cos(2 * std::numbers::pi * uniform(angle, i));
      own.coordinates.push_back(20 * uniform(center, point % blobs * dimensions + d) - 10 + normal);
    }
  }
  return own;
}

}  // namespace kmeans
