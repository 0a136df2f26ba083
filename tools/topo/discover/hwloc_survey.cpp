// Finds the GPUs, NICs and NUMA nodes in hwloc's tree.
#include <hwloc.h>

#include <algorithm>
#include <cstdio>
#include <functional>

#include "tools/topo/discover/sources.hpp"

namespace scree::detail::topo {
namespace {

using Objects = std::vector<hwloc_obj_t>;

constexpr unsigned kNvidiaVendor = 0x10de, kNetworkClass = 0x02, kDisplayClass = 0x03,
                   kInfiniBandClass = 0x0c06;

Objects objects_of(const HwlocTree& tree, hwloc_obj_type_t type) {
  Objects all;
  for (hwloc_obj_t at = nullptr; (at = hwloc_get_next_obj_by_type(tree.get(), type, at)) != nullptr;)
    all.push_back(at);
  return all;
}

IdList ids_in(hwloc_const_bitmap_t set) {
  IdList ids;
  for (int id = -1; set != nullptr && (id = hwloc_bitmap_next(set, id)) != -1 && id <= kMaxId;)
    ids.push_back(id);
  return ids;
}

std::string bus_id_of(hwloc_obj_t device) {
  const auto& pci = device->attr->pcidev;
  return bus_id_text(pci.domain, pci.bus, pci.dev, pci.func);
}

/// Asks the OS devices of a PCI device in turn, and then the device itself.
std::string info_of(hwloc_obj_t device, const char* key) {
  for (hwloc_obj_t child = device->io_first_child; child != nullptr; child = child->next_sibling) {
    if (const char* value = hwloc_obj_get_info_by_name(child, key)) return printable(value);
  }
  const char* value = hwloc_obj_get_info_by_name(device, key);
  return value != nullptr ? printable(value) : "";
}

bool driver_lists(hwloc_obj_t device) {
  for (hwloc_obj_t child = device->io_first_child; child != nullptr; child = child->next_sibling) {
    const std::string_view name = child->name != nullptr ? child->name : "";
    if (name.starts_with("cuda") || name.starts_with("nvml")) return true;
  }
  return false;
}

/// Returns the RDMA device if there is one, as nvidia-smi and UCX name it, or else the interface.
std::string nic_name(hwloc_obj_t device) {
  std::string name = bus_id_of(device);
  for (hwloc_obj_t child = device->io_first_child; child != nullptr; child = child->next_sibling) {
    const bool rdma = hwloc_obj_get_info_by_name(child, "NodeGUID") != nullptr;
    if (child->name != nullptr && (rdma || child == device->io_first_child)) name = printable(child->name);
  }
  return name;
}

Path path_between(const HwlocTree& tree, hwloc_obj_t a, hwloc_obj_t b) {
  int up_from_a = 1;
  for (hwloc_obj_t bridge = a->parent; bridge->type == HWLOC_OBJ_BRIDGE;
       bridge = bridge->parent, ++up_from_a) {
    int up_from_b = 1;
    for (hwloc_obj_t above = b->parent; above != nullptr; above = above->parent, ++up_from_b) {
      if (above != bridge) continue;
      if (bridge->parent->type != HWLOC_OBJ_BRIDGE) return Path::phb;  // The topmost is the host bridge.
      // A switch shows as two levels of bridges: its upstream port, and its downstream ports.
      return std::max(up_from_a, up_from_b) <= 2 ? Path::pix : Path::pxb;
    }
  }
  const auto nodes = [&](hwloc_obj_t device) {
    return hwloc_get_non_io_ancestor_obj(tree.get(), device)->nodeset;
  };
  return hwloc_bitmap_isequal(nodes(a), nodes(b)) != 0 ? Path::node : Path::sys;
}

/// hwloc gives MB/s: 20,000 for each link of the first generation, and 25,000 for later ones.
int nvlinks_in(hwloc_uint64_t bandwidth) {
  const hwloc_uint64_t each = bandwidth % 20'000 == 0 && bandwidth % 25'000 != 0 ? 20'000 : 25'000;
  return static_cast<int>(std::min<hwloc_uint64_t>(bandwidth / each + (bandwidth % each != 0), kMaxId));
}

/// The matrix is over GPUs' OS devices, NVSwitches (as PCI devices) and the CPUs that have NVLinks.
void find_nvlinks(const HwlocTree& tree, const Objects& gpus, Topology& machine) {
  unsigned count = 1;
  hwloc_distances_s* matrix = nullptr;
  if (hwloc_distances_get_by_name(tree.get(), "NVLinkBandwidth", &count, &matrix, 0) != 0 || count == 0) {
    if (gpus.size() > 1)
      machine.notes.emplace_back("hwloc recorded no NVLinks, so every pair counts as PCIe");
    return;
  }
  const auto gpu_at = [&](unsigned row) {
    hwloc_obj_t object = matrix->objs[row];
    if (object->type == HWLOC_OBJ_OS_DEVICE) object = object->parent;
    return static_cast<int>(std::find(gpus.begin(), gpus.end(), object) - gpus.begin());
  };
  std::vector<int> to_switches(gpus.size());
  for (unsigned row = 0; row < matrix->nbobjs; ++row) {
    const int from = gpu_at(row);
    for (unsigned column = 0; column < matrix->nbobjs && from < machine.size(); ++column) {
      const int to = gpu_at(column), links = nvlinks_in(matrix->values[row * matrix->nbobjs + column]);
      if (to == machine.size()) {
        if (matrix->objs[column]->type == HWLOC_OBJ_PCI_DEVICE) to_switches[from] += links;
      } else if (to != from) {
        machine.gpus[from].to_gpu[to].nvlinks = machine.gpus[to].to_gpu[from].nvlinks = links;
      }
    }
  }
  hwloc_distances_release(tree.get(), matrix);
  // A matrix that has been through hwloc's transitive closure counts the switches already.
  const auto direct = [](const Connection& connection) { return connection.nvlinks > 0; };
  for (int gpu = 0; gpu < machine.size(); ++gpu) {
    if (std::any_of(machine.gpus[gpu].to_gpu.begin(), machine.gpus[gpu].to_gpu.end(), direct))
      to_switches[gpu] = 0;
  }
  machine.join_through_switches(to_switches);
}

}  // namespace

std::string bus_id_text(unsigned domain, unsigned bus, unsigned device, unsigned function) {
  char id[40];
  std::snprintf(id, sizeof id, "%04x:%02x:%02x.%x", domain, bus, device, function);
  return id;
}

void find_gpus(const HwlocTree& tree, Topology& machine) {
  Objects gpus = objects_of(tree, HWLOC_OBJ_PCI_DEVICE);
  std::erase_if(gpus, [](hwloc_obj_t device) {
    const auto& pci = device->attr->pcidev;
    return pci.vendor_id != kNvidiaVendor || pci.class_id >> 8 != kDisplayClass;
  });
  // An hwloc without its CUDA and NVML plugins shows only PCI devices. With them, it shows which can be used.
  if (std::any_of(gpus.begin(), gpus.end(), driver_lists)) {
    if (const auto unlisted = std::erase_if(gpus, std::not_fn(driver_lists)); unlisted > 0)
      machine.notes.push_back(text("NVIDIA cards left out because the driver did not list them: ", unlisted));
  }
  if (gpus.size() > kMaxGpus)
    throw InputError(text(machine.source, ": ", gpus.size(), " GPUs, and the limit is ", kMaxGpus));
  std::sort(gpus.begin(), gpus.end(),
            [](hwloc_obj_t a, hwloc_obj_t b) { return bus_id_of(a) < bus_id_of(b); });

  for (hwloc_obj_t device : gpus) {
    Gpu& gpu = machine.gpus.emplace_back();
    gpu.id = machine.size() - 1;
    gpu.model = info_of(device, "GPUModel");
    if (gpu.model.empty()) gpu.model = info_of(device, "PCIDevice");
    gpu.bus_id = bus_id_of(device);
    gpu.uuid = info_of(device, "NVIDIAUUID");
    gpu.to_gpu.resize(gpus.size());
  }
  find_nvlinks(tree, gpus, machine);
}

void find_surroundings(const HwlocTree& tree, Topology& machine) {
  for (hwloc_obj_t node : objects_of(tree, HWLOC_OBJ_NUMANODE))
    machine.numa_nodes.push_back({static_cast<int>(node->os_index), ids_in(node->cpuset)});

  Objects nics, gpus(machine.gpus.size());
  for (hwloc_obj_t device : objects_of(tree, HWLOC_OBJ_PCI_DEVICE)) {
    const unsigned kind = device->attr->pcidev.class_id;
    if (kind >> 8 == kNetworkClass || kind == kInfiniBandClass) nics.push_back(device);
    const std::string bus_id = bus_id_of(device);
    for (int gpu = 0; gpu < machine.size(); ++gpu) {
      if (machine.gpus[gpu].bus_id == bus_id) gpus[gpu] = device;
    }
  }
  std::transform(nics.begin(), nics.end(), std::back_inserter(machine.nics), nic_name);

  for (int a = 0; a < machine.size(); ++a) {
    Gpu& gpu = machine.gpus[a];
    gpu.to_nic.assign(nics.size(), Path::unknown);
    if (gpus[a] == nullptr) continue;  // A container or WSL may hide the PCI bus.
    hwloc_obj_t home = hwloc_get_non_io_ancestor_obj(tree.get(), gpus[a]);
    gpu.cpus = ids_in(home->cpuset);
    gpu.numa_nodes = ids_in(home->nodeset);
    for (std::size_t nic = 0; nic < nics.size(); ++nic)
      gpu.to_nic[nic] = path_between(tree, gpus[a], nics[nic]);
    for (int b = 0; b < machine.size(); ++b) {
      if (b != a && gpus[b] != nullptr) gpu.to_gpu[b].path = path_between(tree, gpus[a], gpus[b]);
    }
  }
}

}  // namespace scree::detail::topo
