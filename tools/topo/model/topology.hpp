// Defines a machine's GPUs, NICs and NUMA nodes, and how they are connected.
#pragma once

#include <array>

#include "host/base/text.hpp"
#include "runtime/system/id_list.hpp"

namespace scree::detail::topo {

inline constexpr int kMaxGpus = 64, kMaxNics = 1024;

/// A path says how far apart two devices are on PCIe, nearest first, in nvidia-smi's terms. That program
/// prints an NVLink in place of the path, and a pair of which nothing is known is a better bet than a distant
/// one.
enum class Path { pix, pxb, phb, node, unknown, sys };
inline constexpr std::array kPathNames = {"PIX", "PXB", "PHB", "NODE", "N/A", "SYS"};
inline const char* name_of(Path path) { return kPathNames[static_cast<int>(path)]; }

struct Connection {
  int nvlinks = 0;
  Path path = Path::unknown;

  /// Returns GB/s, as MAPA weighs a link whatever its generation.
  int bandwidth() const { return nvlinks > 0 ? 25 * nvlinks : 10; }
  std::string name() const { return nvlinks > 0 ? text("NV", nvlinks) : name_of(path); }
};

/// What the source does not say is empty.
struct Gpu {
  int id = 0;  // This is nvidia-smi's number, which is in PCI order.
  std::string model, bus_id, uuid;
  IdList cpus, numa_nodes;
  bool in_use = false;  // A process computes on it.
  std::vector<Connection> to_gpu;
  std::vector<Path> to_nic;
};

struct NumaNode {
  int id = 0;
  IdList cpus;
};

/// Code refers to a GPU by its index in `gpus`. That differs from its id where a file leaves GPUs out.
struct Topology {
  std::string source;     // It names a file, or this machine.
  std::string driver;     // This is its version, if NVML answered.
  std::vector<Gpu> gpus;  // Their ids ascend.
  std::vector<std::string> nics;
  std::vector<NumaNode> numa_nodes;
  std::vector<std::string> notes;

  int size() const { return static_cast<int>(gpus.size()); }
  const Connection& between(int a, int b) const { return gpus[a].to_gpu[b]; }

  std::optional<int> index_of(int id) const {
    for (int gpu = 0; gpu < size(); ++gpu) {
      if (gpus[gpu].id == id) return gpu;
    }
    return std::nullopt;
  }

  /// `links` has each GPU's NVLinks into the switches, through which any pair can use all that both have.
  void join_through_switches(const std::vector<int>& links) {
    for (int a = 0; a < size(); ++a) {
      for (int b = 0; b < size(); ++b) gpus[a].to_gpu[b].nvlinks += a == b ? 0 : std::min(links[a], links[b]);
    }
  }
};

}  // namespace scree::detail::topo
