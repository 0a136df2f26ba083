// Defines what scree-topo prints: for people, as JSON, and as a picture.
#pragma once

#include "tools/topo/replay.hpp"

namespace scree::detail::topo {

/// This is a placement, and what was asked for.
struct Decision {
  Policy policy;
  Demand demand;
  GpuSet free;
  Placement placement;
};

/// Returns the ids of GPUs that are given by index.
inline std::vector<int> ids_of(const Topology& machine, Embedding gpus) {
  std::vector<int> ids;
  for (const int gpu : gpus) ids.push_back(machine.gpus[gpu].id);
  return ids;
}

/// Returns such a text as "this machine: 8 GPUs, 1 NIC, 2 NUMA nodes".
std::string headline(const Topology& machine);
/// Names the policy, the GPUs in the order of the PEs, and their aggregate, in one line.
std::string headline(const Topology& machine, const Decision& decision);

std::string as_text(const Topology& machine);
std::string as_text(const Topology& machine, const Decision& decision);
std::string as_text(const Topology& machine, const Replay& replay);

std::string as_json(const Topology& machine);
std::string as_json(const Topology& machine, const Decision& decision);
std::string as_json(const Topology& machine, const Replay& replay);

/// Reads a file that SCREE_STATS recorded. Throws InputError.
Pattern read_traffic(const TextFile& file);

std::string as_svg(const Topology& machine, const std::optional<Decision>& decision);

}  // namespace scree::detail::topo
