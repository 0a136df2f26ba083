#include "runtime/machine.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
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

/// This process's control group (version 2) and those above it, each of which may set limits.
std::vector<path> control_groups() {
  std::vector<path> groups = {"/sys/fs/cgroup"};
  for (const path& part : path(line_after("/proc/self/cgroup", "0::/").value_or("")))
    groups.push_back(groups.back() / part);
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
  for (const path& group : control_groups()) {
    double quota = 0, period = 0;
    if (std::ifstream(group / "cpu.max") >> quota >> period) {
      share = std::min(share, quota / period / static_cast<double>(all.size()));
    }
  }
  return share + 1e-6;  // so that thirds add up to one
}

u64 available_host_memory() {
  u64 available = number_after("/proc/meminfo", "MemAvailable:").value_or(u64{1} << 50) * 1024;
  for (const path& group : control_groups()) {
    const std::optional<u64> limit = number_after(group / "memory.max", "");
    if (!limit) continue;
    const u64 used = number_after(group / "memory.stat", "anon ").value_or(0);
    available = std::min(available, *limit - std::min(*limit, used));
  }
  return available;
}

void require_host_memory(double bytes) {
  if (bytes < (16 << 20)) return;  // not worth reading the files
  const auto available = static_cast<double>(available_host_memory());
  if (bytes <= available) return;
  throw Error(text("it needs ", size_text(bytes), " of this machine's memory, and ", size_text(available),
                   " are available"));
}

}  // namespace scree::detail
