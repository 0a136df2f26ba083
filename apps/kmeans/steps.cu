#include "kmeans/steps.hpp"

#include <cmath>
#include <cstring>

#include "common/failure.hpp"
#include "common/kernels.hpp"

namespace kmeans {
namespace {

constexpr uint32_t kNoCluster = UINT32_MAX;
constexpr uint64_t kNoTicket = UINT64_MAX;

struct PointsRef {
  const double* coordinates;
  size_t dimensions;
  double* squares;  // Each is a point's squared distance from its nearest center.

  SCREE_FN double offset(size_t i, const double* center, size_t d) const {
    return coordinates[i * dimensions + d] - center[d];
  }

  SCREE_FN double square(size_t i, const double* center) const {
    double sum = 0;
    for (size_t d = 0; d < dimensions; ++d) sum += offset(i, center, d) * offset(i, center, d);
    return sum;
  }
};

/// Each point finds its nearest center, and adds itself to that cluster's totals, wherever they are.
struct Assign {
  PointsRef points;
  const double* centers;
  uint32_t clusters;
  uint32_t* labels;
  scree::ArrayRef<double> totals;

  SCREE_FN void operator()(scree::Context<>& ctx, size_t i) const {
    uint32_t nearest = 0;
    double least = HUGE_VAL;
    for (uint32_t k = 0; k < clusters; ++k) {
      const double square = points.square(i, centers + k * points.dimensions);
      // Staying put at a tie keeps a point from going to and fro.
      if (square < least || (square == least && k == labels[i])) {
        nearest = k;
        least = square;
      }
    }

    const size_t at = nearest * (Totals::kOffsets + points.dimensions);
    ctx.add(totals, at + Totals::kPoints, 1);
    ctx.add(totals, at + Totals::kSquares, least);
    for (size_t d = 0; d < points.dimensions; ++d)
      ctx.add(totals, at + Totals::kOffsets + d, points.offset(i, centers + nearest * points.dimensions, d));
    if (labels[i] != nearest) ctx.add(totals, at + Totals::kNewcomers, 1);
    labels[i] = nearest;
    points.squares[i] = least;
  }
};

/// This is a race of exponential times, which a point wins with odds in proportion to its rate. That needs no
/// prefix sums, and so no order among the points.
struct Race {
  PointsRef points;
  const uint64_t* rows;
  const double* new_center;  // It may be null.
  uint64_t random;

  SCREE_FN uint64_t operator()(size_t i) const {
    double& square = points.squares[i];
    if (new_center != nullptr) square = fmin(square, points.square(i, new_center));
    if (square == 0) return kNoTicket;
    const double rate = square == HUGE_VAL ? 1 : square;
    const double time = fabs(log(1 - app::fraction(app::draw(0, random + rows[i])))) / rate;
    // Positive doubles are in the order of their bits. The row takes the place of the lower ones.
    uint64_t bits = 0;
    memcpy(&bits, &time, sizeof bits);
    return (bits & ~kMaxRows) | rows[i];
  }
};

}  // namespace

Steps::Steps(scree::Runtime& rt, const io::Points& points, size_t clusters)
    : rt_(rt),
      dimensions_(points.dimensions),
      clusters_(clusters),
      totals_(rt.array<double>(clusters * width())) {
  rt.collectively([&] {
    coordinates_ = rt.buffer(points.coordinates);
    rows_ = rt.buffer(points.rows);
    squares_ = rt.buffer<double>(points.rows.size());
    labels_ = rt.buffer<uint32_t>(points.rows.size());
    centers_ = rt.buffer<double>(clusters * dimensions_);
    new_center_ = rt.buffer<double>(dimensions_);
  });
}

void Steps::reset() {
  squares_.fill(HUGE_VAL);
  labels_.fill(kNoCluster);
}

std::optional<uint64_t> Steps::draw_row(std::span<const double> new_center, uint64_t random) {
  if (!new_center.empty()) new_center_.from_host(new_center);
  const PointsRef points{coordinates_.data(), dimensions_, squares_.data()};
  const Race race{points, rows_.data(), new_center.empty() ? nullptr : new_center_.data(), random};
  const uint64_t ticket = rt_.reduce(rows_.size(), scree::Op::min, race);
  if (ticket == kNoTicket) return std::nullopt;
  return ticket & kMaxRows;
}

std::vector<double> Steps::assign(const std::vector<double>& centers) {
  centers_.from_host(centers);
  totals_.fill(0);
  const PointsRef points{coordinates_.data(), dimensions_, squares_.data()};
  rt_.for_each(rows_.size(), Assign{points, centers_.data(), static_cast<uint32_t>(clusters_), labels_.data(),
                                    totals_.ref()});
  return rt_.all_gather(totals_.local_to_host());
}

}  // namespace kmeans
