#include "host/transport/rdma_ports.hpp"
#include "host/base/text.hpp"

#include <algorithm>
#include <fstream>

namespace scree::detail {
namespace {

namespace fs = std::filesystem;

/// Returns an empty string if the file cannot be read.
std::string contents_of(const fs::path& file) { return text(std::ifstream(file).rdbuf()); }

std::vector<fs::path> sorted_entries(const fs::path& folder) {
  std::error_code missing;
  std::vector<fs::path> entries(fs::directory_iterator(folder, missing), {});
  std::sort(entries.begin(), entries.end());
  return entries;
}

/// Counts the levels that two folders share once links are followed. For devices in /sys, those are bridges.
std::ptrdiff_t common_depth(const fs::path& one, const fs::path& other) {
  std::error_code missing;
  const auto a = fs::canonical(one, missing), b = fs::canonical(other, missing);
  return std::distance(a.begin(), std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first);
}

}  // namespace

RailPlace RailPlace::of(std::string bus_id, u32 rank_on_node, u32 rails, u32 rail) {
  for (char& letter : bus_id) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return {bus_id.empty() ? "" : "/sys/bus/pci/devices/" + bus_id, rank_on_node * rails + rail};
}

std::vector<RdmaPort> rdma_ports(const fs::path& folder) {
  std::vector<RdmaPort> ports;
  for (const fs::path& device : sorted_entries(folder)) {
    for (const fs::path& at : sorted_entries(device / "ports")) {
      RdmaPort& port = ports.emplace_back();
      port.device = device.filename();
      std::istringstream(at.filename()) >> port.number;
      port.function = device / "device";
      port.active = contents_of(at / "state").starts_with("4:");
      port.ethernet = contents_of(at / "link_layer").starts_with("Ethernet");
      std::istringstream(contents_of(at / "rate")) >> port.gigabits;
      port.manages_switches =
          !port.ethernet && contents_of(port.function / "vpd").find("SW_MNG") != std::string::npos;
    }
  }
  return ports;
}

const RdmaPort* nearest_port(const std::vector<RdmaPort>& ports, const RailPlace& place) {
  const auto merit = [&](const RdmaPort* port) {
    const bool has_gpu = !place.gpu.empty();
    return std::tuple(
        port->gigabits, !port->ethernet, has_gpu ? common_depth(port->function, place.gpu) : 0,
        has_gpu && contents_of(port->function / "numa_node") == contents_of(place.gpu / "numa_node"));
  };
  std::vector<const RdmaPort*> best;
  for (const RdmaPort& port : ports) {
    if (!port.active || port.manages_switches) continue;
    if (!best.empty() && merit(&port) > merit(best[0])) best.clear();
    if (best.empty() || merit(&port) == merit(best[0])) best.push_back(&port);
  }
  return best.empty() ? nullptr : best[place.turn % best.size()];
}

}  // namespace scree::detail
