// MAPA's job files: gpus,pattern,arrival,service_time,sensitive,task
#pragma once

#include "tools/topo/model/pattern.hpp"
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

/// In the file's order. Throws InputError, also for a job of more than `most_gpus`.
std::vector<Job> read_jobs(const TextFile& file, int most_gpus);

}  // namespace scree::detail::topo
