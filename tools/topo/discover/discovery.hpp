// Says where a Topology comes from.
#pragma once

#include "tools/topo/model/topology.hpp"
#include "tools/topo/text_file.hpp"

namespace scree::detail::topo {

/// This machine, through hwloc and, if it is there, NVML.
Topology discover();

/// Reads a saved machine, in either format. Throws InputError with the line and the cause.
Topology read_topology(const TextFile& file);

}  // namespace scree::detail::topo
