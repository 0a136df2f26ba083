// Reads and writes CUDA_VISIBLE_DEVICES. CUDA numbers GPUs fastest first unless CUDA_DEVICE_ORDER says
// otherwise, and nvidia-smi numbers them in PCI order.
#pragma once

#include "tools/topo/model/scores.hpp"

namespace scree::detail::topo {

/// Returns the GPUs that CUDA shows, given the values of CUDA_VISIBLE_DEVICES and CUDA_DEVICE_ORDER, each
/// null if unset. Throws InputError where that cannot be told.
GpuSet visible_gpus(const Topology& machine, const char* devices, const char* order);

/// Returns the value that makes PE k's GPU CUDA's device k. It holds UUIDs where the driver gave them, and
/// otherwise ids, which take CUDA_DEVICE_ORDER=PCI_BUS_ID.
std::string visible_devices_for(const Topology& machine, Embedding gpus);

}  // namespace scree::detail::topo
