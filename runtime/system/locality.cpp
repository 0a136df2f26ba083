#include "runtime/system/locality.hpp"

#include <fstream>

#include "host/base/text.hpp"
#include "runtime/system/id_list.hpp"
#include "runtime/system/process_limits.hpp"

namespace scree::detail::topo {

// hwloc reads the same file, but only after surveying the whole machine, which every PE would pay for.
cpu_set_t cpus_near(const std::string& bus_id, const cpu_set_t& allowed, const std::string& devices) {
  std::string list;
  std::ifstream(devices + '/' + lower_case(bus_id) + "/local_cpulist") >> list;
  cpu_set_t near{};
  for (const int cpu : parse_id_list(list).value_or(IdList{})) {
    if (CPU_ISSET(cpu, &allowed)) CPU_SET(cpu, &near);
  }
  return CPU_EQUAL(&near, &allowed) ? cpu_set_t{} : near;
}

cpu_set_t cpus_for_proxies(const cpu_set_t& near, const std::vector<cpu_set_t>& all_near, int proxies) {
  return CPU_COUNT(&near) > 0 && share_of_cores(near, all_near) >= proxies ? near : cpu_set_t{};
}

Binding::Binding(const cpu_set_t& cpus) {
  // Locality is only a matter of speed, so a refusal is no error.
  cpu_set_t before;
  if (CPU_COUNT(&cpus) > 0 && sched_getaffinity(0, sizeof before, &before) == 0 &&
      sched_setaffinity(0, sizeof cpus, &cpus) == 0)
    before_ = before;
}

Binding::~Binding() {
  if (before_) sched_setaffinity(0, sizeof(cpu_set_t), &*before_);
}

}  // namespace scree::detail::topo
