// Runs jobs through a shared machine in simulated time, first in, first out.
#pragma once

#include "tools/topo/place/placement.hpp"
#include "tools/topo/text_file.hpp"

namespace scree::detail::topo {

struct Job {
  int gpus;
  Shape shape;
  double arrival, service_time;
  bool sensitive;
  std::string task;
};

inline constexpr std::size_t kMaxJobs = 100'000;

/// Returns the jobs in the file's order. Throws InputError, also for a job of more than `most_gpus`.
std::vector<Job> read_jobs(const TextFile& file, int most_gpus);

/// As in MAPA's simulator, a job takes its service time wherever it is placed. So all policies have the same
/// schedule, and differ in the bandwidth that jobs get.
struct Replay {
  /// Over jobs of two or more GPUs; a share is a job's aggregate over the best on the idle machine.
  struct Summary {
    std::size_t jobs = 0;
    double mean_aggregate = 0, mean_predicted = 0, mean_share = 0, worst_share = 1;
  };

  struct Outcome {
    Policy policy;
    std::vector<Placement> placements;  // Each job has one.
    Summary all, sensitive;
  };

  std::vector<Job> jobs;  // They are sorted by arrival.
  std::vector<double> starts;
  double mean_wait = 0, makespan = 0;  // The makespan runs from the first arrival to the last end.
  std::vector<Outcome> outcomes;
  std::vector<std::string> notes;
};

/// There is a job, and each fits in `usable`.
Replay replay(const Topology& machine, GpuSet usable, std::vector<Job> jobs,
              std::span<const Policy> policies);

}  // namespace scree::detail::topo
