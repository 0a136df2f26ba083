// Finds the best embedding of a pattern in a set of GPUs.
#pragma once

#include "tools/topo/model/scores.hpp"

namespace scree::detail::topo {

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
