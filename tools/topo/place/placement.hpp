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

/// A goal names the score to make highest, and those that break its ties.
enum class Goal { aggregate, aggregate_then_preserved, preserved_then_aggregate, regression_then_both };

struct Found {
  std::vector<int> gpus;
  /// It is false if there were too many embeddings to rule out a better one.
  bool optimal;
};

/// `candidates` has at least as many GPUs as the pattern has PEs. The same call gives the same answer.
Found search(const Topology& machine, const Pattern& pattern, GpuSet candidates, Goal goal);

}  // namespace scree::detail::topo
