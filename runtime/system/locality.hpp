// Keeps a PE's proxies and pinned memory near its GPU. An empty set of CPUs means anywhere.
#pragma once

#include <sched.h>

#include <optional>
#include <string>
#include <vector>

namespace scree::detail::topo {

/// Those of `allowed` that are near a PCI device, given as "0000:3B:00.0". Empty if that would be all of
/// them, or if the kernel does not say.
cpu_set_t cpus_near(const std::string& bus_id, const cpu_set_t& allowed,
                    const std::string& devices = "/sys/bus/pci/devices");

/// `near`, if that has a CPU for each of `proxies` once it is shared among `all_near`, the like sets of all
/// PEs on the machine. Otherwise empty: a distant core is better than half a near one.
cpu_set_t cpus_for_proxies(const cpu_set_t& near, const std::vector<cpu_set_t>& all_near, int proxies);

/// Confines the calling thread while it lives. Threads started meanwhile stay confined, and pages first
/// touched or pinned meanwhile come from those CPUs' NUMA node, unless the process has a memory policy.
class Binding {
 public:
  explicit Binding(const cpu_set_t& cpus);
  Binding(const Binding&) = delete;
  Binding& operator=(const Binding&) = delete;
  ~Binding();

 private:
  std::optional<cpu_set_t> before_;
};

}  // namespace scree::detail::topo
