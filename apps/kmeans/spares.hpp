// K-means++ tends to put two seeds in one cloud and none in another, which Lloyd's algorithm seldom mends. So
// more seeds are drawn than there are clusters, and those that are needed least are dropped.
#pragma once

#include <cstddef>
#include <vector>

namespace kmeans {

/// Returns how many seeds to draw beyond one for each cluster.
std::size_t spares_for(std::size_t clusters);

/// Merges the seeds' clusters by Ward's method, always the two whose union adds least to the inertia, until
/// only `clusters` are left. Returns their seeds; a union has that of its larger part. `totals` has each
/// seed's Totals.
std::vector<double> drop_spares(const std::vector<double>& seeds, const std::vector<double>& totals,
                                std::size_t dimensions, std::size_t clusters);

}  // namespace kmeans
