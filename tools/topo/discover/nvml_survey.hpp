#pragma once

#include "tools/topo/model/topology.hpp"

namespace scree::detail::topo {

/// Fills in the GPUs that this process may use and their connections, from the driver's NVML library.
/// Throws Error, and leaves `machine` alone, if that is missing or fails.
void ask_nvml(Topology& machine);

}  // namespace scree::detail::topo
