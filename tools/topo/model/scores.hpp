// These are MAPA's three scores of a job on a machine, in GB/s (Ranganath et al., SC21).
#pragma once

#include <bit>

#include "tools/topo/model/pattern.hpp"
#include "tools/topo/model/topology.hpp"

namespace scree::detail::topo {

/// Bit k stands for the GPU with index k.
using GpuSet = u64;
/// An embedding has the index of each PE's GPU.
using Embedding = std::span<const int>;

constexpr GpuSet only(int gpu) { return GpuSet{1} << gpu; }
constexpr GpuSet first_gpus(int count) { return count == kMaxGpus ? ~GpuSet{0} : only(count) - 1; }
GpuSet set_of(Embedding gpus);
std::vector<int> members_of(GpuSet set);

/// Returns the weighted sum over the pattern's edges.
double aggregate_bandwidth(const Topology& machine, const Pattern& pattern, Embedding gpus);
/// Returns the sum of the NVLinks among the GPUs that stay free.
double preserved_bandwidth(const Topology& machine, GpuSet still_free);

/// These apply MAPA's regression to the numbers of double-NVLink, single-NVLink and PCIe edges in use.
double regression(int doubles, int singles, int pcie);
double regression(const Topology& machine, const Pattern& pattern, Embedding gpus);
/// Says why the regression is not to be trusted for this pattern on GPUs from `among`, or returns null.
const char* regression_obstacle(const Topology& machine, const Pattern& pattern, GpuSet among);

}  // namespace scree::detail::topo
