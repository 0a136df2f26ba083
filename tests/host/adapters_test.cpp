// The choice of RDMA ports and of their parameters, on made-up machines and fabrics.
#include <gtest/gtest.h>

#include "host/base/text.hpp"
#include "host/transport/ucx_context.hpp"
#include "host/transport/verbs_rules.hpp"
#include "tests/support/fake_root.hpp"

namespace scree::test {
namespace {

using namespace detail;
using namespace std::chrono_literals;

class Adapters : public testing::Test {
 protected:
  struct Card {
    std::string name, function;
    int numa_node = 0, gigabits = 400;
    std::string link_layer = "InfiniBand", state = "4: ACTIVE", vpd = "V0PCIeGen5";
  };

  void plug(const Card& card) const {
    const std::string port = "class/" + card.name + "/ports/1/";
    sys_.write(port + "state", card.state);
    sys_.write(port + "link_layer", card.link_layer);
    sys_.write(port + "rate", text(card.gigabits, " Gb/sec (4X NDR)"));
    sys_.write(card.function + "/numa_node", text(card.numa_node));
    sys_.write(card.function + "/vpd", card.vpd);
    std::filesystem::create_directory_symlink(sys_.path() / card.function,
                                              sys_.path() / "class" / card.name / "device");
  }

  std::filesystem::path gpu(const std::string& function, int numa_node) const {
    sys_.write(function + "/numa_node", text(numa_node));
    return sys_.path() / function;
  }

  std::vector<RdmaPort> ports() const { return rdma_ports(sys_.path() / "class"); }

  std::string chosen(const RailPlace& place = {}) const {
    const std::vector<RdmaPort> all = ports();
    const RdmaPort* port = nearest_port(all, place);
    return port != nullptr ? port->name() : "none";
  }

 private:
  FakeRoot sys_;
};

TEST_F(Adapters, EveryRailTakesTheOneBehindItsGpusSwitch) {
  plug({"mlx5_0", "pci0/switch0/nic"});
  plug({"mlx5_1", "pci0/switch1/nic"});
  for (u32 turn = 0; turn < 3; ++turn) {
    EXPECT_EQ(chosen({gpu("pci0/switch0/gpu", 0), turn}), "mlx5_0:1");
    EXPECT_EQ(chosen({gpu("pci0/switch1/gpu", 0), turn}), "mlx5_1:1");
  }
}

TEST_F(Adapters, WithNoBridgeInCommonTheSocketDecides) {
  plug({"mlx5_0", "pci0/nic", 0});
  plug({"mlx5_1", "pci8/nic", 1});
  EXPECT_EQ(chosen({gpu("pci9/gpu", 1), 0}), "mlx5_1:1");
  EXPECT_EQ(chosen({gpu("pci1/gpu", 0), 1}), "mlx5_0:1");
}

TEST_F(Adapters, EqualOnesAreSharedOutAmongRailsAndPes) {
  for (int k = 0; k < 4; ++k) plug({text("mlx5_", k), text("pci", k, "/nic")});
  EXPECT_EQ(chosen(RailPlace::of("", 0, 2, 0)), "mlx5_0:1");
  EXPECT_EQ(chosen(RailPlace::of("", 0, 2, 1)), "mlx5_1:1");
  EXPECT_EQ(chosen(RailPlace::of("", 1, 2, 1)), "mlx5_3:1");
  EXPECT_EQ(chosen(RailPlace::of("", 6, 1, 0)), "mlx5_2:1");
  EXPECT_EQ(RailPlace::of("0000:1B:00.0", 0, 1, 0).gpu, "/sys/bus/pci/devices/0000:1b:00.0");
}

TEST_F(Adapters, ThoseThatAreDownOrManageNvswitchesAreNeverTaken) {
  plug({.name = "mlx5_0", .function = "pci0/a", .vpd = "VAMLX:SMDL=SW_MNG"});
  plug({.name = "mlx5_1", .function = "pci0/b", .state = "1: DOWN"});
  EXPECT_EQ(chosen(), "none");
  plug({"mlx5_2", "pci1/a", 1, 25, "Ethernet"});
  EXPECT_EQ(chosen({gpu("pci0/gpu", 0)}), "mlx5_2:1");
}

TEST_F(Adapters, SpeedComesBeforeTheKindOfFabric) {
  plug({"mlx5_0", "pci0/nic", 0, 100});
  plug({"mlx5_1", "pci1/nic", 0, 400, "Ethernet"});
  EXPECT_EQ(chosen(), "mlx5_1:1");
  plug({"mlx5_2", "pci2/nic", 0, 400});
  EXPECT_EQ(chosen(), "mlx5_2:1");
}

TEST_F(Adapters, UcxChoosesAmongThePortsThatItHasAndKeepsItsInterfaces) {
  for (const int k : {1, 10, 2}) plug({text("mlx5_", k), text("pci", k, "/nic")});
  const std::string resources =
      "#      resource 0  :  md 0  dev 0  flags -- self/memory0\n"
      "#      resource 1  :  md 1  dev 1  flags -- tcp/eth0\n"
      "#      resource 2  :  md 2  dev 2  flags -- rc_mlx5/mlx5_10:1\n"
      "#      resource 3  :  md 3  dev 3  flags -- dc_mlx5/mlx5_2:1\n";
  const std::vector<RdmaPort> usable = ports_among(resources, ports());
  ASSERT_EQ(usable.size(), 2U);
  EXPECT_EQ(narrowed_devices(resources, usable[0]), "mlx5_10:1,eth0");
}

TEST(VerbsRules, RoceV2TakesTheLosslessClassUnlessOneIsSet) {
  EXPECT_EQ(traffic_class(-1, IBV_GID_TYPE_ROCE_V2), 106);
  EXPECT_EQ(traffic_class(-1, IBV_GID_TYPE_IB), 0);
  EXPECT_EQ(traffic_class(0, IBV_GID_TYPE_ROCE_V2), 0);
}

TEST(VerbsRules, APartitionWithFullMembershipComesFirst) {
  const u16 keys[] = {0x7fff, 0x8000, 0x0002, 0x8001, 0x8002};
  EXPECT_EQ(partition_index(keys, -1), 3);
  EXPECT_EQ(partition_index(keys, 2), 4);
  EXPECT_EQ(partition_index(keys, 0xffff), 0);
  EXPECT_EQ(partition_index(keys, 3), std::nullopt);
}

TEST(VerbsRules, ResendingLastsForAboutTheTimeout) {
  for (const auto timeout : {1s, 10s, 60s, 3600s}) {
    const double seconds = kVerbsTries * std::ldexp(4.096e-6, resend_exponent(timeout));
    EXPECT_LE(seconds, seconds_in(timeout));
    EXPECT_GE(seconds, seconds_in(timeout) / 2);
  }
}

TEST(VerbsRules, OnlyAConnectionThatTimesOutIsTriedAgainAndNotForEver) {
  int tries = 0;
  EXPECT_EQ(despite_timeouts(1h, [&] { return ++tries < 3 ? ETIMEDOUT : 0; }), 0);
  EXPECT_EQ(despite_timeouts(1h, [&] { return ++tries, EINVAL; }), EINVAL);
  EXPECT_EQ(tries, 4);
  EXPECT_EQ(despite_timeouts(1ms, [] { return ETIMEDOUT; }), ETIMEDOUT);
}

TEST(VerbsRules, ADeadDeviceEndsTheJobButAPortThatFlapsDoesNot) {
  EXPECT_TRUE(is_fatal(IBV_EVENT_DEVICE_FATAL));
  EXPECT_FALSE(is_fatal(IBV_EVENT_PORT_ERR));
}

}  // namespace
}  // namespace scree::test
