// Output of real machines, which is not part of the project.
#include <hwloc.h>

#include "tests/topology/machines.hpp"

namespace scree::detail::topo {
namespace {

class RealFiles : public testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::is_directory(REAL_TOPOLOGIES)) GTEST_SKIP() << "there is no " REAL_TOPOLOGIES;
  }

  static Topology read(const char* name) {
    return read_topology(TextFile::read(text(REAL_TOPOLOGIES "/", name)));
  }
};

TEST_F(RealFiles, CubeMeshesHaveTheLinksOfTheOneInTheseTests) {
  const Topology own = machine_in(cube_mesh());
  for (const char* name : {"v100-8gpu-cubemesh.txt", "v100-8gpu-cubemesh-vm.txt"}) {
    const Topology real = read(name);
    ASSERT_EQ(real.size(), 8);
    for (int pair = 0; pair < 64; ++pair)
      EXPECT_EQ(real.between(pair / 8, pair % 8).nvlinks, own.between(pair / 8, pair % 8).nvlinks);
  }
  EXPECT_HAS(outline(read("v100-8gpu-cubemesh.txt")),
             "3: NV2 NV1 NV2 X SYS SYS SYS NV1 mlx5_0=PIX [] [0-11,24-35]\n");
  EXPECT_HAS(outline(read("v100-8gpu-cubemesh-vm.txt")), "7: PHB PHB PHB NV1 NV2 NV1 NV2 X [0-1] [0-63]\n");
}

TEST_F(RealFiles, BridgedSwitchedAndPcieMachinesRead) {
  EXPECT_HAS(outline(read("a6000-3gpu-one-bridge.txt")), "1: NV4 X NODE [0] [0-31,64-95]\n2: NODE NODE X ");
  EXPECT_HAS(outline(read("pcie-4gpu.txt")),
             "3: SYS SYS NODE X mlx5_0=SYS mlx5_1=SYS mlx5_2=NODE mlx5_3=NODE [1] [32-63]\n");
  const std::string switched = outline(read("nv18-8gpu-nvswitch-ansi.txt"));
  EXPECT_HAS(switched, "7: NV18 NV18 NV18 NV18 NV18 NV18 NV18 X mlx5_0=SYS ");
  EXPECT_HAS(switched, "mlx5_8=NODE mlx5_9=PIX [1] [64-127,192-255]\n");
}

TEST_F(RealFiles, Power8HasEachGpuOnceAndNoLinkThroughItsCpus) {
  EXPECT_EQ(
      outline(read("hwloc2-power8-4gpu.xml")),
      "0: X NV2 SYS SYS [0] [0-1,8-9,16-17,24-25]\n1: NV2 X SYS SYS [0] [0-1,8-9,16-17,24-25]\n"
      "2: SYS SYS X NV2 [1] [80-81,88-89,96-97,104-105]\n3: SYS SYS NV2 X [1] [80-81,88-89,96-97,104-105]\n");
}

/// Asks hwloc itself, so that Scree's answer can be wrong either way.
bool hwloc_loads(const char* path) {
  hwloc_topology_t tree = nullptr;
  hwloc_topology_init(&tree);
  const bool loaded = hwloc_topology_set_xml(tree, path) == 0 && hwloc_topology_load(tree) == 0;
  hwloc_topology_destroy(tree);
  return loaded;
}

TEST_F(RealFiles, Version3IsReadExactlyIfHwlocKnowsIt) {
  constexpr const char* kPath = REAL_TOPOLOGIES "/hwloc3-pcie-1gpu.xml";
  const TextFile file = TextFile::read(kPath);
  if (!hwloc_loads(kPath)) {
    EXPECT_HAS(refusal_of(file.content()), "is too old for XML of version 3.0");
    return;
  }
  const Topology machine = read_topology(file);
  ASSERT_EQ(machine.size(), 1);
  EXPECT_EQ(machine.gpus[0].model, "Tesla K40m");
  EXPECT_EQ(machine.nics, (std::vector<std::string>{"eth0", "eth1", "mlx5_0"}));
}

}  // namespace
}  // namespace scree::detail::topo
