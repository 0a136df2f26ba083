// The apps as programs. The Results tests run on whichever backend SCREE_BACKEND names.
#include <nlohmann/json.hpp>
#include <numeric>

#include "apps/gups/stream.hpp"
#include "tests/support/command.hpp"

namespace scree::test {
namespace {

using std::uint64_t;

/// HPC Challenge's definition, as plainly as it can be written.
std::string serial_checksum(int log2_size, uint64_t updates) {
  std::vector<uint64_t> table(uint64_t{1} << log2_size);
  std::iota(table.begin(), table.end(), 0);
  for (uint64_t i = 0, number = 1; i < updates; ++i) {
    number = number << 1 ^ (static_cast<std::int64_t>(number) < 0 ? 7 : 0);
    table[number % table.size()] ^= number;
  }
  return std::to_string(std::accumulate(table.begin(), table.end(), uint64_t{0}));
}

nlohmann::json result_of(const std::string& command) {
  const Outcome outcome = shell(command + " --json");
  EXPECT_EQ(outcome.status, 0) << command << '\n' << outcome;
  nlohmann::json result = nlohmann::json::parse(outcome.out);
  EXPECT_EQ(result.at("errors"), 0) << command;
  EXPECT_EQ(result.at("backend"), std::getenv("SCREE_BACKEND"));
  return result;
}

void expect_gups_on_any_number_of_pes(const std::string& launcher) {
  const int log2_size = std::string(std::getenv("SCREE_BACKEND")) == "cuda" ? 13 : 18;
  const std::string checksum = serial_checksum(log2_size, uint64_t{4} << log2_size);
  for (const int n_pes : {1, 2, 3, 7}) {
    const auto result = result_of(launcher + " -n " + std::to_string(n_pes) + " scree-gups --log2-size " +
                                  std::to_string(log2_size));
    EXPECT_EQ(result.at("checksum"), checksum) << launcher << " on " << n_pes;
    EXPECT_EQ(result.at("pes"), n_pes);
  }
}

TEST(Results, GupsOverSharedMemory) { expect_gups_on_any_number_of_pes("UCX_TLS=sm,self scree-run"); }
TEST(Results, GupsOverTcp) { expect_gups_on_any_number_of_pes("UCX_TLS=tcp,self scree-run"); }

TEST(Results, GupsWithTinyRingsAndBuffersOnTwoRails) {
  expect_gups_on_any_number_of_pes(
      "SCREE_QUEUE_SIZE=4K SCREE_BUFFER_SIZE=4K SCREE_RAILS=2 SCREE_LOOPBACK=1 scree-run");
}

TEST(Results, GupsUnderMpirun) {
  if (shell("mpirun --version").out.find("Open MPI") == std::string::npos)
    GTEST_SKIP() << "Open MPI is not installed";
  expect_gups_on_any_number_of_pes("mpirun --oversubscribe");
}

TEST(Results, GupsWithOddSizes) {
  EXPECT_EQ(result_of("scree-gups --log2-size 0 --updates 1e2 --verify").at("checksum"),
            serial_checksum(0, 100));
  EXPECT_EQ(result_of("scree-run -n 3 scree-gups --log2-size 1 --updates 2").at("checksum"),
            serial_checksum(1, 2));
  EXPECT_EQ(result_of("scree-run -n 3 scree-gups --log2-size 5 --updates 0").at("checksum"),
            serial_checksum(5, 0));
  EXPECT_EQ(result_of("scree-run -n 3 scree-gups --log2-size 9 --updates 50021 --verify").at("checksum"),
            serial_checksum(9, 50'021));
}

TEST(Results, HistogramAndGatherAgreeWithASerialRun) {
  for (const char* app : {"histogram", "gather"}) {
    const auto result =
        result_of(std::string("scree-run -n 3 scree-") + app + " --size 1001 --updates 20000 --verify");
    EXPECT_DOUBLE_EQ(result.at("updates_per_second").get<double>(),
                     60'000 / result.at("seconds").get<double>());
    EXPECT_EQ(result.at("transport"), "ucx");
    EXPECT_FALSE(result.at("device").get<std::string>().empty());
  }
}

TEST(GupsStream, AJumpLandsWhereSteppingDoes) {
  uint64_t number = 1;
  for (uint64_t n = 0; n < 5000; ++n, number = gups::next(number)) ASSERT_EQ(gups::number_at(n), number) << n;
  EXPECT_EQ(gups::number_at(1'317'624'576'693'539'401), 1U) << "the stream's period";
}

TEST(Apps, HaveHelpAndAVersionWhichAJobPrintsOnce) {
  for (const std::string app : {"scree-gups", "scree-histogram", "scree-gather"}) {
    EXPECT_NE(shell(app + " --help").out.find("--json"), std::string::npos);
    EXPECT_EQ(shell("scree-run -n 2 " + app + " --version").out, app + " " SCREE_VERSION "\n");
  }
}

TEST(Apps, RefuseAWrongCallOnceWithStatus2) {
  for (const std::string words :
       {"--log2-size 57", "--log2-size -1", "--updates 1.5", "--updates 1e30", "--colour"}) {
    const Outcome outcome = shell("scree-run -n 3 scree-gups " + words);
    EXPECT_EQ(outcome.status, 2) << outcome;
    EXPECT_EQ(outcome.count(words), 1U) << outcome;
  }
  EXPECT_EQ(shell("scree-histogram --size 0").status, 2);
}

/// Real ones, and a simulated one.
const std::string kHideGpus = "CUDA_VISIBLE_DEVICES= LD_PRELOAD= ";

void expect_on_every_pe(const std::string& command, const std::string& words, unsigned speakers = 3) {
  const Outcome outcome = shell(command);
  EXPECT_EQ(outcome.status, 2) << outcome;
  EXPECT_EQ(outcome.count(words), speakers) << outcome;
  EXPECT_EQ(outcome.out, "");
}

TEST(Apps, NameBadInputOnEveryPe) {
  expect_on_every_pe("scree-run -n 3 scree-gups --log2-size 41", "is too large", 1);
  expect_on_every_pe("scree-run -n 3 bash -c '[ $SCREE_PE = 1 ] && export SCREE_RAILS=0; exec scree-gups'",
                     "PE 1: SCREE_RAILS=0");
  expect_on_every_pe("scree-run -n 3 bash -c 'SCREE_RAILS=$((SCREE_PE + 1)) exec scree-gups'",
                     "SCREE_RAILS must be the same");
  expect_on_every_pe(kHideGpus + "SCREE_BACKEND=cuda scree-run -n 3 scree-gups", "SCREE_BACKEND=cuda, but");
}

TEST(Apps, WarnOnceOfAFallbackAndOfAMisspeltSetting) {
  const Outcome outcome =
      shell(kHideGpus + "SCREE_BACKEND=auto SCREE_RAIL=2 scree-run -n 3 scree-gups --log2-size 8");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.count("using the CPU backend"), 1U) << outcome;
  EXPECT_EQ(outcome.count("the nearest is SCREE_RAILS"), 1U) << outcome;
}

TEST(Apps, FailWhenTheResultCannotBeWritten) {
  EXPECT_EQ(shell("scree-gups --log2-size 8 > /dev/full").status, 1);
}

}  // namespace
}  // namespace scree::test
