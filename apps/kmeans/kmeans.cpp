#include "kmeans/kmeans.hpp"

#include <algorithm>
#include <cmath>

#include "common/kernels.hpp"
#include "kmeans/steps.hpp"

namespace kmeans {
namespace {

/// This is one run of Lloyd's algorithm. All PEs hold the same centers, and take the same decisions.
class Run {
 public:
  Run(scree::Runtime& rt, const io::Points& points, const Settings& settings, Steps& steps, uint64_t number)
      : rt_(rt),
        points_(points),
        settings_(settings),
        steps_(steps),
        random_(app::draw(0, app::draw(0, settings.seed) + number)) {}

  /// Gives up if, at its present pace, it would not get below the inertia `to_beat` in the iterations left.
  Clustering finish(double to_beat, const app::Progress& progress) {
    seed(progress);
    for (double before = HUGE_VAL;; before = result_.inertia) {
      progress(app::text("iteration ", ++result_.iterations));
      assign();
      const auto left = static_cast<double>(settings_.iterations - result_.iterations);
      if (result_.converged || left == 0 || result_.inertia - left * (before - result_.inertia) > to_beat)
        return std::move(result_);
      move_centers();
    }
  }

 private:
  /// Returns the coordinates of a point far from the centers, or none.
  std::vector<double> draw_point(const std::vector<double>& new_center) {
    random_ = app::draw(0, random_);
    const uint64_t row = steps_.draw_row(new_center, random_).value_or(0);
    const auto [first, last] = std::equal_range(points_.rows.begin(), points_.rows.end(), row);
    return rt_.all_gather(std::span(points_.coordinates)
                              .subspan((first - points_.rows.begin()) * points_.dimensions,
                                       (last - first) * points_.dimensions));
  }

  void seed(const app::Progress& progress) {
    steps_.reset();
    std::vector<double> center;
    for (uint64_t k = 0; k < settings_.clusters; ++k) {
      progress(app::text("seed ", k + 1));
      center = draw_point(center);
      if (center.empty())
        throw app::BadInput(
            app::text("--clusters ", settings_.clusters, ": the number of distinct points is only ", k));
      result_.centers.insert(result_.centers.end(), center.begin(), center.end());
    }
  }

  double total(size_t cluster, size_t what) const { return totals_[cluster * steps_.width() + what]; }

  void assign() {
    totals_ = steps_.assign(result_.centers);
    result_.sizes.clear();
    result_.inertia = 0;
    result_.converged = true;
    for (size_t k = 0; k < settings_.clusters; ++k) {
      result_.sizes.push_back(static_cast<uint64_t>(total(k, Totals::kPoints)));
      result_.inertia += total(k, Totals::kSquares);
      result_.converged &= total(k, Totals::kNewcomers) == 0;
    }
  }

  /// Each goes to the mean of its points. One that has lost them all starts again at a far point.
  void move_centers() {
    std::vector<double> fresh;
    for (size_t k = 0; k < settings_.clusters; ++k) {
      double* center = &result_.centers[k * points_.dimensions];
      if (result_.sizes[k] == 0) {
        fresh = draw_point(fresh);
        std::copy(fresh.begin(), fresh.end(), center);
        continue;
      }
      for (size_t d = 0; d < points_.dimensions; ++d)
        center[d] += total(k, Totals::kOffsets + d) / total(k, Totals::kPoints);
    }
  }

  scree::Runtime& rt_;
  const io::Points& points_;
  const Settings& settings_;
  Steps& steps_;
  uint64_t random_;
  std::vector<double> totals_;
  Clustering result_;
};

/// Numbers the clusters in the order of their first rows, so that the numbers do not depend on the seeds.
void renumber(scree::Runtime& rt, const io::Points& points, Clustering& result) {
  std::vector<uint64_t> first_rows(result.sizes.size(), UINT64_MAX);
  for (size_t i = points.rows.size(); i-- > 0;) first_rows[result.labels[i]] = points.rows[i];
  rt.all_reduce(first_rows, scree::Op::min);
  std::vector<uint32_t> order(first_rows.size()), numbers(order.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(),
            [&](uint32_t a, uint32_t b) { return first_rows[a] < first_rows[b]; });

  const std::vector<double> centers = result.centers;
  const std::vector<uint64_t> sizes = result.sizes;
  for (uint32_t k = 0; k < order.size(); ++k) {
    numbers[order[k]] = k;
    result.sizes[k] = sizes[order[k]];
    std::copy_n(&centers[order[k] * points.dimensions], points.dimensions,
                &result.centers[k * points.dimensions]);
  }
  for (uint32_t& label : result.labels) label = numbers[label];
}

}  // namespace

Clustering cluster(scree::Runtime& rt, const io::Points& points, const Settings& settings,
                   const app::Progress& progress) {
  const uint64_t count = rt.all_reduce(points.rows.size(), scree::Op::sum);
  if (settings.clusters > count)
    throw app::BadInput(
        app::text("--clusters ", settings.clusters, ": the number of points is only ", count));
  if (rt.all_reduce(points.rows.empty() ? 0 : points.rows.back(), scree::Op::max) > kMaxRows)
    throw app::BadInput(app::text("there may be at most ", kMaxRows, " rows"));

  // Sums arrive in no fixed order. A run must beat the best by more than their rounding.
  constexpr double kClearlyLess = 1 - 1e-9;
  Steps steps(rt, points, settings.clusters);
  Clustering best;
  best.inertia = HUGE_VAL;
  for (uint64_t number = 1; number <= settings.restarts; ++number) {
    const auto report = [&](const std::string& stage) {
      progress(app::text("run ", number, " of ", settings.restarts, ", ", stage));
    };
    Clustering result = Run(rt, points, settings, steps, number).finish(best.inertia, report);
    if (result.inertia >= kClearlyLess * best.inertia) continue;
    best = std::move(result);
    best.labels = steps.labels();
  }
  renumber(rt, points, best);
  return best;
}

}  // namespace kmeans
