#include "kmeans/spares.hpp"

#include <cmath>
#include <numeric>
#include <utility>

#include "kmeans/kmeans.hpp"
#include "kmeans/totals.hpp"

namespace kmeans {
namespace {

/// The mean is kept as an offset from the seed, which stays precise far from the origin.
struct Group {
  const double* seed;
  double points;
  std::vector<double> offset;

  double towards(const Group& other, size_t d) const {
    return (other.seed[d] - seed[d]) + (other.offset[d] - offset[d]);
  }

  double cost_of_union(const Group& other) const {
    double square = 0;
    for (size_t d = 0; d < offset.size(); ++d) square += PointsRef::squared(towards(other, d));
    return square * (points * other.points / (points + other.points));
  }

  void absorb(const Group& other) {
    points += other.points;
    for (size_t d = 0; d < offset.size(); ++d) offset[d] += towards(other, d) * (other.points / points);
  }
};

std::vector<Group> groups_of(const std::vector<double>& seeds, const std::vector<double>& totals,
                             size_t dimensions) {
  std::vector<Group> groups;
  for (size_t k = 0; k < seeds.size() / dimensions; ++k) {
    const double* sums = &totals[k * Totals::width(dimensions)];
    Group& group = groups.emplace_back(Group{&seeds[k * dimensions], sums[Totals::kPoints], {}});
    for (size_t d = 0; d < dimensions; ++d) group.offset.push_back(sums[Totals::kOffsets + d] / group.points);
  }
  return groups;
}

}  // namespace

size_t spares_for(size_t clusters) {
  // Every PE does the merging, in time that grows with the cube of the clusters.
  constexpr size_t kMostClusters = 512;
  return clusters <= kMostClusters ? clusters / 2 : 0;
}

std::vector<double> drop_spares(const std::vector<double>& seeds, const std::vector<double>& totals,
                                size_t dimensions, size_t clusters) {
  std::vector<Group> groups = groups_of(seeds, totals, dimensions);
  const size_t count = groups.size();
  std::vector<double> costs(count * count);
  for (size_t a = 0; a < count; ++a)
    for (size_t b = 0; b < a; ++b)
      costs[a * count + b] = costs[b * count + a] = groups[a].cost_of_union(groups[b]);

  std::vector<size_t> left(count);
  std::iota(left.begin(), left.end(), 0);
  while (left.size() > clusters) {
    size_t kept = 0, dropped = 0;
    double to_beat = HUGE_VAL;
    for (size_t a = 0; a < left.size(); ++a) {
      for (size_t b = a + 1; b < left.size(); ++b) {
        const double cost = costs[left[a] * count + left[b]];
        if (cost >= to_beat) continue;
        to_beat = kClearlyLess * cost;
        kept = left[a];
        dropped = left[b];
      }
    }
    if (groups[kept].points < groups[dropped].points) std::swap(kept, dropped);
    groups[kept].absorb(groups[dropped]);
    std::erase(left, dropped);
    for (const size_t other : left)
      costs[kept * count + other] = costs[other * count + kept] = groups[kept].cost_of_union(groups[other]);
  }

  std::vector<double> chosen;
  for (const size_t k : left) chosen.insert(chosen.end(), groups[k].seed, groups[k].seed + dimensions);
  return chosen;
}

}  // namespace kmeans
