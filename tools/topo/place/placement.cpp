#include "tools/topo/place/placement.hpp"

#include <algorithm>

namespace scree::detail::topo {
namespace {

/// Returns the lowest `count` free GPUs of which no two are farther apart than `farthest`, or else none.
GpuSet lowest_within(const Topology& machine, GpuSet free, int count, Path farthest) {
  for (; free != 0; free &= free - 1) {
    std::vector<int> group;
    for (const int gpu : members_of(free)) {
      const auto near = [&](int member) { return machine.between(member, gpu).path <= farthest; };
      if (std::all_of(group.begin(), group.end(), near)) group.push_back(gpu);
      if (std::ssize(group) == count) return set_of(group);
    }
  }
  return 0;
}

/// Returns the GPUs among which a policy searches. The first two leave only the order open.
GpuSet candidates_for(Policy policy, const Topology& machine, GpuSet free, int count) {
  if (policy == Policy::greedy || policy == Policy::preserve) return free;
  if (policy == Policy::topo_aware) {
    for (const Path farthest : {Path::pix, Path::pxb, Path::phb, Path::node, Path::unknown}) {
      if (const GpuSet group = lowest_within(machine, free, count, farthest)) return group;
    }
  }
  return lowest_within(machine, free, count, Path::sys);
}

}  // namespace

const char* name_of(Policy policy) {
  constexpr const char* kNames[] = {"baseline", "topo-aware", "greedy", "preserve"};
  return kNames[static_cast<int>(policy)];
}

Policy parse_policy(std::string_view name) {
  for (const Policy policy : kPolicies) {
    if (lower_case(name) == name_of(policy)) return policy;
  }
  throw InputError(
      text("expected the policy baseline, topo-aware, greedy or preserve, but found ", excerpt(name)));
}

Placement place(const Topology& machine, GpuSet free, const Demand& demand, Policy policy) {
  const Pattern& pattern = demand.pattern;
  if (pattern.pes > std::popcount(free)) {
    throw InputError(
        text("the job needs ", counted(pattern.pes, "GPU"), ", but ", machine.source, " has ", machine.size(),
             free == first_gpus(machine.size()) ? "" : text(", with ", std::popcount(free), " free")));
  }
  Goal goal = Goal::aggregate;
  const char* obstacle = nullptr;
  if (policy == Policy::preserve && demand.sensitive) {
    // Every candidate must be on the same scale, so one link that the regression does not know rules it out.
    obstacle = regression_obstacle(machine, pattern, free);
    goal = obstacle != nullptr ? Goal::aggregate_then_preserved : Goal::regression_then_both;
  } else if (policy == Policy::preserve) {
    goal = Goal::preserved_then_aggregate;
  }
  const Found found = search(machine, pattern, candidates_for(policy, machine, free, pattern.pes), goal);

  Placement placement;
  placement.gpus = found.gpus;
  placement.optimal = found.optimal;
  placement.aggregate = aggregate_bandwidth(machine, pattern, found.gpus);
  placement.preserved = preserved_bandwidth(machine, free & ~set_of(found.gpus));
  if (obstacle == nullptr) obstacle = regression_obstacle(machine, pattern, set_of(found.gpus));
  placement.by_regression = obstacle == nullptr;
  placement.predicted =
      placement.by_regression ? regression(machine, pattern, found.gpus) : placement.aggregate;
  if (obstacle != nullptr)
    placement.notes.push_back(text(obstacle, ", so the aggregate stands in for the prediction"));
  if (!found.optimal)
    placement.notes.emplace_back(
        "there are too many placements to try them all; this is the best that was found");
  return placement;
}

}  // namespace scree::detail::topo
