// Finds a machine's RDMA ports, and chooses the one that a rail takes. Both transports choose through this.
#pragma once

#include <filesystem>

#include "host/base/text.hpp"

namespace scree::detail {

struct RdmaPort {
  std::string device;
  int number = 0;
  std::filesystem::path function;  // This is its PCI function's folder in /sys.
  bool active = false, ethernet = false;
  double gigabits = 0;
  bool manages_switches = false;  // It configures a board's NVSwitches, and leads to no other machine.

  /// Returns a name such as "mlx5_0:1".
  std::string name() const { return text(device, ':', number); }
};

/// Describes the rail for which a port is chosen.
struct RailPlace {
  std::filesystem::path gpu = {};  // This is the GPU's folder in /sys, or empty for a PE without one.
  u32 turn = 0;                    // Rails take equal ports in turn, across the PEs of a node.

  /// `bus_id` may be empty.
  static RailPlace of(std::string bus_id, u32 rank_on_node, u32 rails, u32 rail);
};

/// Returns the ports in the order of their names. Tests give a `folder` of their own.
std::vector<RdmaPort> rdma_ports(const std::filesystem::path& folder = "/sys/class/infiniband");

/// Chooses among the active ports that lead to other machines, or returns null if there is none. It prefers
/// the fastest, then InfiniBand to RoCE, then the one that shares most bridges with the GPU, then one on the
/// GPU's NUMA node. Rails take equal ports in turn.
const RdmaPort* nearest_port(const std::vector<RdmaPort>& ports, const RailPlace& place);

}  // namespace scree::detail
