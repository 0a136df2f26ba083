#include <sys/resource.h>
#include <ucp/api/ucp.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <set>

#include "host/base/text.hpp"
#include "host/transport/rdma_ports.hpp"
#include "runtime/backend/memory.hpp"
#include "runtime/system/process_limits.hpp"
#include "tools/check/finding.hpp"
#include "tools/topo/discover/discovery.hpp"

namespace scree::detail::check {
namespace {

namespace fs = std::filesystem;

template <class Spell = std::identity>
std::string listed(const auto& items, Spell spell = {}) {
  return items.empty() ? "none" : joined(items, ", ", spell);
}

Finding driver(const topo::Topology& machine) {
  if (!machine.driver.empty()) return finding("driver", machine.driver);
  return finding("driver", listed(machine.notes), true,
                 machine.gpus.empty() ? "" : "install or load NVIDIA's driver, until nvidia-smi works");
}

Finding gpus(const topo::Topology& machine) {
  std::map<std::string, int> counts;
  for (const topo::Gpu& gpu : machine.gpus) ++counts[gpu.model.empty() ? "NVIDIA card" : gpu.model];
  const auto spelt = [](const auto& kind) { return text(kind.second, " x ", kind.first); };
  return finding("GPUs", listed(counts, spelt), counts.empty(),
                 "the CPU backend needs none; in a container or a batch job, ask for the GPUs");
}

Finding cuda(const topo::Topology& machine) {
  const char* const toolkit = SCREE_TOOLKIT;  // empty in a build without CUDA
  const std::optional<std::string> obstacle = cuda_obstacle();
  if (!obstacle) return finding("CUDA", text("toolkit ", toolkit, ", and it can use a GPU"));
  if (*toolkit == 0)
    return finding("CUDA", *obstacle, true,
                   "for GPUs, install the CUDA toolkit 12 or later and build with -DSCREE_CUDA=ON");
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  return finding("CUDA", text("toolkit ", toolkit, ", but ", *obstacle), true,
                 machine.driver.empty() ? ""
                 : visible != nullptr   ? text("check CUDA_VISIBLE_DEVICES=", visible)
                                      : text("the driver has to support CUDA ", toolkit, "; see nvidia-smi"));
}

/// The names of the transports that UCX's settings leave it, or nothing if it cannot start.
std::set<std::string> ucx_transports() {
  ucp_params_t params{};
  params.field_mask = UCP_PARAM_FIELD_FEATURES;
  params.features = UCP_FEATURE_AM;
  ucp_context_h context = nullptr;
  if (ucp_init(&params, nullptr, &context) != UCS_OK) return {};
  std::string listing(1 << 18, '\0');
  if (FILE* stream = fmemopen(listing.data(), listing.size(), "w")) {
    ucp_context_print_info(context, stream);
    fclose(stream);
  }
  ucp_cleanup(context);
  // A resource's line ends with "transport/device".
  std::set<std::string> names;
  std::istringstream words(listing.substr(0, listing.find('\0')));
  for (std::string word; words >> word;) {
    if (const std::size_t slash = word.find('/'); slash != std::string::npos)
      names.insert(word.substr(0, slash));
  }
  return names;
}

Finding ucx() {
  const std::set<std::string> names = ucx_transports();
  const std::string found = text(ucp_get_version_string(), ", with transports: ", listed(names));
  if (names.empty()) return {Finding::kFailed, "UCX", found, "unset or correct UCX_TLS and UCX_NET_DEVICES"};
  return finding("UCX", found, !names.contains("posix") && !names.contains("sysv"),
                 "there is no shared memory among them, which is fastest within a machine; see UCX_TLS");
}

Finding rdma() {
  const std::vector<RdmaPort> all = rdma_ports();
  const std::string ports = listed(all, [](const RdmaPort& port) {
    return text(port.name(), port.ethernet ? " (Ethernet, " : " (InfiniBand, ",
                !port.active            ? "down"
                : port.manages_switches ? "for NVSwitches"
                                        : text(port.gigabits, " Gb/s"),
                ")");
  });
  const bool any_active = nearest_port(all, {}) != nullptr;
  std::error_code absent;
  if (any_active && fs::directory_iterator("/dev/infiniband", absent) == fs::directory_iterator())
    return finding("RDMA", ports, true,
                   "/dev/infiniband is missing: load ib_uverbs, or pass it to the container");
  return finding("RDMA", ports, !any_active,
                 "with no active port, machines talk over TCP, and SCREE_TRANSPORT=verbs cannot work");
}

Finding cores() {
  const cpu_set_t cpus = allowed_cpus();
  const double share = share_of_cores(cpus, {cpus});
  const bool has_quota = share < CPU_COUNT(&cpus);
  return finding(
      "cores", text(CPU_COUNT(&cpus), " of ", cpu_name(), has_quota ? text(", with a quota of ", share) : ""),
      share < 2, "a CUDA PE wants a core for each rail and one more; try mpirun --bind-to none, or srun -c");
}

Finding shared_memory() {
  std::error_code absent;
  const fs::space_info space = fs::space("/dev/shm", absent);
  const double bytes = absent ? 0 : static_cast<double>(space.available);
  return finding("/dev/shm", size_text(bytes) + " free", bytes < (256 << 20),
                 "many PEs on one machine may fill it; in Docker, raise --shm-size");
}

Finding huge_pages() {
  const std::string modes = text(std::ifstream("/sys/kernel/mm/transparent_hugepage/enabled").rdbuf());
  const bool on = modes.find("[always]") != std::string::npos || modes.find("[madvise]") != std::string::npos;
  return finding("huge pages", on ? "available" : "off", !on,
                 "large arrays are slower on the CPU backend; set transparent_hugepage to madvise");
}

rlim_t limit_on(decltype(RLIMIT_NOFILE) resource) {
  rlimit limit{};
  getrlimit(resource, &limit);
  return limit.rlim_cur;
}

}  // namespace

std::vector<Finding> survey() {
  const topo::Topology machine = topo::discover();
  const Finding ports = rdma();
  const rlim_t locked = limit_on(RLIMIT_MEMLOCK), files = limit_on(RLIMIT_NOFILE);
  const bool can_lock = locked == RLIM_INFINITY;
  return {driver(machine),
          gpus(machine),
          cuda(machine),
          ucx(),
          ports,
          cores(),
          finding("memory", size_text(static_cast<double>(available_host_memory())) + " available"),
          shared_memory(),
          huge_pages(),
          finding("locked memory", can_lock ? "unlimited" : size_text(static_cast<double>(locked)),
                  !can_lock && ports.verdict == Finding::kFine,
                  "RDMA locks its buffers; set ulimit -l unlimited, or memlock in /etc/security/limits.conf"),
          finding("open files", text(files), files < 1024, "over TCP each peer takes some; raise ulimit -n")};
}

}  // namespace scree::detail::check
