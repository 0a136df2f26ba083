#pragma once

#include "tools/topo/model/topology.hpp"
#include "tools/topo/text_file.hpp"

namespace scree::detail::topo {

/// Reads the output of `nvidia-smi topo -m`, with whatever was pasted around it. Throws InputError.
Topology read_smi_table(const TextFile& file);

}  // namespace scree::detail::topo
