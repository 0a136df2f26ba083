#include "runtime/system/locality.hpp"

#include <thread>

#include "host/base/text.hpp"
#include "runtime/system/process_limits.hpp"
#include "tests/topology/machines.hpp"

namespace scree::detail::topo {
namespace {

cpu_set_t cpus(const char* list) {
  cpu_set_t set{};
  for (const int cpu : parse_id_list(list).value_or(IdList{})) CPU_SET(cpu, &set);
  return set;
}

std::string listed(const cpu_set_t& set) {
  IdList ids;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &set)) ids.push_back(cpu);
  }
  return id_list_text(ids);
}

TEST(Locality, NearCpusStayWithinTheInheritedOnes) {
  const Folder devices;
  devices.write("0000:3b:00.0/local_cpulist", "0-7,16-23,2000-2007\n");
  const auto near = [&](const char* bus_id, const char* allowed) {
    return listed(cpus_near(bus_id, cpus(allowed), devices.path));
  };
  EXPECT_EQ(near("0000:3B:00.0", "4-19"), "4-7,16-19");
  EXPECT_EQ(near("0000:3B:00.0", "8-15"), "");
  EXPECT_EQ(near("0000:3B:00.0", "0-3"), "");
  EXPECT_EQ(near("0000:3C:00.0", "4-19"), "");
}

TEST(Locality, ProxiesAreNotCrowdedOntoNearCpus) {
  const cpu_set_t own = cpus("0-7");
  EXPECT_EQ(listed(cpus_for_proxies(own, {own, own, cpus("8-15")}, 5)), "");
  if (share_of_cores(own, {own}) < 1) GTEST_SKIP() << "the control group's quota is less than one core";
  EXPECT_EQ(listed(cpus_for_proxies(own, {own}, 1)), "0-7");
}

TEST(Locality, ThreadsStartedInABindingKeepItAndTheCallerDoesNot) {
  const std::string before = listed(allowed_cpus()), one = text(sched_getcpu());
  std::string inherited;
  std::thread thread;
  {
    const Binding binding(cpus(one.c_str()));
    thread = std::thread([&] { inherited = listed(allowed_cpus()); });
  }
  thread.join();
  EXPECT_EQ(inherited, one);
  EXPECT_EQ(listed(allowed_cpus()), before);
  const Binding anywhere(cpu_set_t{});
  EXPECT_EQ(listed(allowed_cpus()), before);
}

}  // namespace
}  // namespace scree::detail::topo
