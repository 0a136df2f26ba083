#include "kmeans/kmeans.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "common/failure.hpp"
#include "common/kernels.hpp"
#include "kmeans/assignment.hpp"
#include "kmeans/lloyd.hpp"
#include "kmeans/seeder.hpp"
#include "kmeans/share.hpp"

namespace kmeans {
namespace {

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

  Share share = rt.collectively([&] { return Share(rt, points); });
  Seeder seeder(rt, share, settings.clusters);
  Assignment assignment(rt, share, settings.clusters);
  Clustering best;
  best.inertia = HUGE_VAL;
  for (uint64_t number = 1; number <= settings.restarts; ++number) {
    const auto report = [&](const std::string& stage) {
      progress(app::text("run ", number, " of ", settings.restarts, ", ", stage));
    };
    const uint64_t random = app::draw(0, app::draw(0, settings.seed) + number);
    std::optional<Clustering> result =
        lloyd(seeder.seeds(random, report), settings.iterations, best.inertia, assignment, seeder, report);
    if (!result || result->inertia >= kClearlyLess * best.inertia) continue;
    best = *std::move(result);
    best.labels = assignment.labels().to_host();
  }
  renumber(rt, points, best);
  return best;
}

}  // namespace kmeans
