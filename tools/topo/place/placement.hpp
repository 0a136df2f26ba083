// MAPA's policies choose a job's GPUs on a shared machine.
#pragma once

#include "tools/topo/model/scores.hpp"

namespace scree::detail::topo {

enum class Policy { baseline, topo_aware, greedy, preserve };
inline constexpr std::array kPolicies = {Policy::baseline, Policy::topo_aware, Policy::greedy,
                                         Policy::preserve};

const char* name_of(Policy policy);
/// Throws InputError.
Policy parse_policy(std::string_view name);

struct Demand {
  Pattern pattern;
  bool sensitive = true;  // The job's speed depends on bandwidth.
};

struct Placement {
  std::vector<int> gpus;  // Each PE has the GPU with this index.
  double aggregate = 0, preserved = 0, predicted = 0;
  bool by_regression = false;  // If not, `predicted` is the aggregate.
  bool optimal = true;
  std::vector<std::string> notes;
};

/// Throws InputError if too few GPUs are free.
Placement place(const Topology& machine, GpuSet free, const Demand& demand, Policy policy);

}  // namespace scree::detail::topo
