// Runs Lloyd's algorithm: each point goes to its nearest center, and each center to the mean of its points.
#pragma once

#include <optional>
#include <vector>

#include "common/progress.hpp"
#include "kmeans/assignment.hpp"
#include "kmeans/kmeans.hpp"
#include "kmeans/seeder.hpp"

namespace kmeans {

/// Collective. Iterates from the seeds, and leaves the labels in `assignment`. Gives up if, at its present
/// pace, it would not get below the inertia `to_beat` in the iterations left. The seeder restarts empty
/// clusters.
std::optional<Clustering> lloyd(std::vector<double> seeds, uint64_t iterations, double to_beat,
                                Assignment& assignment, Seeder& seeder, const app::Progress& progress);

}  // namespace kmeans
