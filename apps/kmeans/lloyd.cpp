#include "kmeans/lloyd.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "common/failure.hpp"
#include "kmeans/totals.hpp"

namespace kmeans {
namespace {

/// All PEs hold the same centers and totals, and take the same decisions. An iteration updates the totals by
/// the points that came and went, which leaves some rounding behind. So they are counted afresh for a result.
class Run {
 public:
  Run(std::vector<double> seeds, Assignment& assignment, Seeder& seeder)
      : assignment_(assignment),
        seeder_(seeder),
        dimensions_(assignment.dimensions()),
        clusters_(seeds.size() / dimensions_),
        totals_(clusters_ * Totals::width(dimensions_)) {
    result_.centers = std::move(seeds);
  }

  std::optional<Clustering> finish(uint64_t iterations, double to_beat, const app::Progress& progress) {
    assignment_.reset();
    for (double before = HUGE_VAL;;) {
      progress(app::text("iteration ", ++result_.iterations));
      result_.converged = assign() == 0 && stays_at_exact_means();
      const auto left = static_cast<double>(iterations - result_.iterations);
      if (result_.converged || left == 0) break;
      const double now = sum_of(Totals::kSquares, totals_);
      if (now - left * (before - now) > to_beat) return std::nullopt;
      before = now;
      move_centers();
    }

    totals_ = assignment_.recount();
    result_.inertia = sum_of(Totals::kSquares, totals_);
    for (size_t k = 0; k < clusters_; ++k)
      result_.sizes.push_back(static_cast<uint64_t>(totals_of(k)[Totals::kPoints]));
    return std::move(result_);
  }

 private:
  double* totals_of(size_t cluster) { return &totals_[cluster * Totals::width(dimensions_)]; }

  double sum_of(size_t what, const std::vector<double>& totals) const {
    double sum = 0;
    for (size_t at = what; at < totals.size(); at += Totals::width(dimensions_)) sum += totals[at];
    return sum;
  }

  /// Returns how many points have changed their cluster.
  double assign() {
    const std::vector<double> changes = assignment_.update(result_.centers);
    for (size_t at = 0; at < totals_.size(); ++at) totals_[at] += changes[at];
    return sum_of(Totals::kNewcomers, changes);
  }

  bool stays_at_exact_means() {
    totals_ = assignment_.recount();
    move_centers();
    return assign() == 0;
  }

  /// Each goes to the mean of its points. One that has lost them all starts again at a far point.
  void move_centers() {
    std::vector<size_t> empty;
    for (size_t k = 0; k < clusters_; ++k) {
      if (totals_of(k)[Totals::kPoints] == 0) {
        empty.push_back(k);
      } else {
        move_to_mean(k);
      }
    }
    if (empty.empty()) return;

    seeder_.resume(assignment_.upload(result_.centers), assignment_.labels().data());
    for (const size_t k : empty) {
      const std::vector<double> center = seeder_.next();
      std::copy(center.begin(), center.end(), &result_.centers[k * dimensions_]);
      std::fill_n(totals_of(k), Totals::width(dimensions_), 0);
    }
  }

  /// The totals are measured from the center, so they change with it.
  void move_to_mean(size_t k) {
    double* totals = totals_of(k);
    const double points = totals[Totals::kPoints];
    for (size_t d = 0; d < dimensions_; ++d) {
      double &coordinate = result_.centers[k * dimensions_ + d], &offsets = totals[Totals::kOffsets + d];
      // Far from the origin, rounding makes the step differ from the mean offset.
      const double mean = coordinate + offsets / points, step = mean - coordinate;
      coordinate = mean;
      totals[Totals::kSquares] -= step * (2 * offsets - points * step);
      offsets -= points * step;
    }
  }

  Assignment& assignment_;
  Seeder& seeder_;
  size_t dimensions_, clusters_;
  std::vector<double> totals_;
  Clustering result_;
};

}  // namespace

std::optional<Clustering> lloyd(std::vector<double> seeds, uint64_t iterations, double to_beat,
                                Assignment& assignment, Seeder& seeder, const app::Progress& progress) {
  return Run(std::move(seeds), assignment, seeder).finish(iterations, to_beat, progress);
}

}  // namespace kmeans
