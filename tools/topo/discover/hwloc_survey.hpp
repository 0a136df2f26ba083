// Finds the GPUs, NICs and NUMA nodes in hwloc's tree.
#pragma once

#include "tools/topo/discover/hwloc_tree.hpp"
#include "tools/topo/model/topology.hpp"

namespace scree::detail::topo {

/// Fills in the NVIDIA GPUs and the NVLinks that the tree shows.
void find_gpus(const HwlocTree& tree, Topology& machine);

/// Fills in the NICs and NUMA nodes, and the affinities and PCIe paths of the GPUs that `machine` has.
void find_surroundings(const HwlocTree& tree, Topology& machine);

/// "0000:3b:00.0"
std::string bus_id_text(unsigned domain, unsigned bus, unsigned device, unsigned function);

}  // namespace scree::detail::topo
