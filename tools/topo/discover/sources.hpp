// discovery.cpp puts a Topology together from these sources. Those that read a file throw InputError.
#pragma once

#include "tools/topo/discover/discovery.hpp"

struct hwloc_topology;

namespace scree::detail::topo {

/// Reads the output of `nvidia-smi topo -m`, with whatever was pasted around it.
Topology read_smi_table(const TextFile& file);

/// Fills in the GPUs that this process may use and their connections, from the driver's NVML library.
/// Throws Error, and leaves `machine` alone, if that is missing or fails.
void ask_nvml(Topology& machine);

/// Returns the file from its first line that starts hwloc's XML or any other, if there is one.
std::optional<std::string_view> find_xml(const TextFile& file);
/// Returns the root element of `xml`, a part of `file`, if its tags are well formed and nest.
std::string_view root_element(const TextFile& file, std::string_view xml);

using HwlocTree = std::unique_ptr<hwloc_topology, void (*)(hwloc_topology*)>;

HwlocTree load_this_machine();
HwlocTree load_xml(const TextFile& file, std::string_view xml);
/// Fills in the NVIDIA GPUs and the NVLinks that the tree shows.
void find_gpus(const HwlocTree& tree, Topology& machine);
/// Fills in the NICs and NUMA nodes, and the affinities and PCIe paths of the GPUs that `machine` has.
void find_surroundings(const HwlocTree& tree, Topology& machine);

/// Returns such a text as "0000:3b:00.0".
std::string bus_id_text(unsigned domain, unsigned bus, unsigned device, unsigned function);

}  // namespace scree::detail::topo
