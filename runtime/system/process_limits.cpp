#include "runtime/system/process_limits.hpp"
#include "host/base/text.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <fstream>
#include <optional>

namespace scree::detail {
namespace {

using std::filesystem::path;

/// What follows `start` on the first line that begins with it.
std::optional<std::string> line_after(const path& file, std::string_view start) {
  std::ifstream in(file);
  for (std::string line; std::getline(in, line);) {
    if (line.starts_with(start)) return line.substr(start.size());
  }
  return std::nullopt;
}

std::optional<u64> number_after(const path& file, std::string_view start) {
  u64 number = 0;
  if (std::istringstream(line_after(file, start).value_or("")) >> number) return number;
  return std::nullopt;
}

/// This process's control groups for a controller, and those above them, each of which may set limits.
/// Version 2 has one tree for all controllers, and version 1 a tree for each. In a container, the top of a
/// tree may be the process's own group.
std::vector<path> control_groups(const path& root, const std::string& controller) {
  std::vector<path> groups;
  std::ifstream in(root / "proc/self/cgroup");
  for (std::string number, controllers, group;
       std::getline(in, number, ':') && std::getline(in, controllers, ':') && std::getline(in, group);) {
    if (!controllers.empty() && ("," + controllers + ",").find("," + controller + ",") == std::string::npos)
      continue;
    groups.push_back(root / "sys/fs/cgroup" / (controllers.empty() ? "" : controller));
    for (const path& part : path(group).relative_path()) groups.push_back(groups.back() / part);
  }
  return groups;
}

}  // namespace

std::string host_name() {
  char name[256] = {};
  gethostname(name, sizeof name - 1);
  return name;
}

std::string cpu_name() {
  const std::string line = line_after("/proc/cpuinfo", "model name").value_or("");
  const std::size_t start = line.find_first_not_of("\t :");
  return start == std::string::npos ? "CPU" : line.substr(start);
}

cpu_set_t allowed_cpus() {
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  if (sched_getaffinity(0, sizeof cpus, &cpus) != 0)
    std::memset(&cpus, 0xff, sizeof cpus);  // more than a set holds
  return cpus;
}

double share_of_cores(const cpu_set_t& own, const std::vector<cpu_set_t>& all) {
  double share = 0;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (!CPU_ISSET(cpu, &own)) continue;
    const auto users =
        std::count_if(all.begin(), all.end(), [&](const cpu_set_t& set) { return CPU_ISSET(cpu, &set); });
    share += 1 / static_cast<double>(users);
  }
  for (const path& group : control_groups("/", "cpu")) {
    double quota = 0, period = 0;
    const bool limited = std::ifstream(group / "cpu.max") >> quota >> period ||
                         (std::ifstream(group / "cpu.cfs_quota_us") >> quota &&
                          std::ifstream(group / "cpu.cfs_period_us") >> period);
    if (limited && quota > 0) share = std::min(share, quota / period / static_cast<double>(all.size()));
  }
  return share + 1e-6;  // so that thirds add up to one
}

u64 available_host_memory(const path& root) {
  u64 available = number_after(root / "proc/meminfo", "MemAvailable:").value_or(u64{1} << 50) * 1024;
  for (const path& group : control_groups(root, "memory")) {
    for (const auto& [file, usage] :
         {std::pair("memory.max", "anon "), std::pair("memory.limit_in_bytes", "total_rss ")}) {
      const std::optional<u64> limit = number_after(group / file, "");
      if (!limit) continue;
      const u64 used = number_after(group / "memory.stat", usage).value_or(0);
      available = std::min(available, *limit - std::min(*limit, used));
    }
  }
  return available;
}

void require_host_memory(double bytes) {
  // Reading the files takes longer than a small allocation, so each look covers those until the next.
  constexpr double kBetweenLooks = 16 << 20;
  static std::atomic<double> known_free = 0;
  if (known_free.fetch_sub(bytes) >= bytes) return;
  const auto available = static_cast<double>(available_host_memory());
  known_free = std::clamp((available - bytes) / 4, 0.0, kBetweenLooks);
  if (bytes <= available) return;
  throw Error(text("it needs ", size_text(bytes), " of this machine's memory, and ", size_text(available),
                   " are available"));
}

std::string scarcities() {
  std::string found;
  std::error_code missing;
  if (const auto shared = std::filesystem::space("/dev/shm", missing);
      !missing && shared.available < (64 << 20)) {
    found += text("; /dev/shm has only ", size_text(static_cast<double>(shared.available)),
                  " free, so enlarge it (--shm-size in Docker) or set UCX_TLS=^posix");
  }
  const auto note = [&](auto resource, rlim_t ample, const char* what, const char* option, bool in_bytes) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur >= ample) return;
    found += text("; the limit on ", what, " is ",
                  in_bytes ? size_text(static_cast<double>(limit.rlim_cur)) : text(limit.rlim_cur),
                  " (ulimit ", option, ")");
  };
  note(RLIMIT_AS, RLIM_INFINITY, "virtual memory", "-v", true);
  note(RLIMIT_DATA, RLIM_INFINITY, "data", "-d", true);
  note(RLIMIT_FSIZE, 1 << 30, "the size of files, shared memory's too,", "-f", true);
  note(RLIMIT_NOFILE, 1024, "open files", "-n", false);
  note(RLIMIT_NPROC, 1024, "threads", "-u", false);
  return found;
}

}  // namespace scree::detail
