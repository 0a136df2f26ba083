// The forms in which the programs take their arguments.
#include <nlohmann/json.hpp>

#include "host/base/text.hpp"
#include "tests/support/command.hpp"

namespace scree::test {
namespace {

/// Runs a script in an empty folder that has only `two`, a saved machine of two GPUs.
Outcome beside_machine(const std::string& script) {
  return shell(R"(cd $(mktemp -d) && trap 'rm -r "$PWD"' EXIT; unset CUDA_VISIBLE_DEVICES; )"
               R"(printf 'GPU0 GPU1\nGPU0 X NV1\nGPU1 NV1 X\n' > two; )" +
               script);
}

std::string printed_by(const std::string& script) {
  const Outcome outcome = beside_machine(script);
  EXPECT_EQ(outcome.status, 0) << script << '\n' << outcome;
  return outcome.out;
}

nlohmann::json json_from(const std::string& script) { return nlohmann::json::parse(printed_by(script)); }

const std::string kBench = "scree-bench collectives --json --milliseconds 1 ";

TEST(CommandLines, RunTakesWhatGetoptWould) {
  for (const std::string options : {"-n2", "--pes 2", "--pes=2", "--pe 2", "--n=2", "-n 1 -np 2", "-n 02 --"})
    EXPECT_EQ(printed_by("scree-run " + options + " echo x"), "x\nx\n") << options;
  EXPECT_EQ(printed_by("scree-run -n 1 printf '%s|' '[a,b]' '' -- --pes= --pe -np -h --version"),
            "[a,b]||--|--pes=|--pe|-np|-h|--version|");
  EXPECT_EQ(printed_by("cp /bin/echo ./-e; PATH=$PATH:. scree-run -n 1 -- -e x"), "x\n");
  for (const std::string options : {"--place baseline --topology two --busy 0",
                                    "--busy=1 --bu 0 --top=two --insensitive --pla=greedy --sens",
                                    "--topology - --place greedy --busy= --busy 0 --pattern tree < two"})
    EXPECT_EQ(printed_by("scree-run -n 1 " + options + " printenv CUDA_VISIBLE_DEVICES"), "1\n") << options;
  EXPECT_EQ(
      printed_by("scree-run -n 1 --place baseline --topology two --busy= printenv CUDA_VISIBLE_DEVICES"),
      "0\n");
}

TEST(CommandLines, TopoTakesOptionsAnywhereAndTheLastOfEach) {
  const auto json = json_from(
      "scree-topo --gpus 2 --json --policy GREEDY place --gpus=1 --topology none --topology two --json "
      "--sensitive --insensitive --busy 0 --busy= --pattern ALL_to_all");
  EXPECT_EQ(json.at("gpus"), nlohmann::json::parse("[0]"));
  EXPECT_EQ(json.at("policy"), "greedy");
  EXPECT_EQ(json.at("pattern"), "all-to-all");
  EXPECT_EQ(json.at("sensitive"), false);
  EXPECT_EQ(json_from("scree-topo place --gpus 1 --topology two --json --insensitive --sensitive --busy ''")
                .at("sensitive"),
            true);
  EXPECT_EQ(json_from("echo 2,ring,0,1,1,a | scree-topo replay - --topology two --json").at("makespan"), 1);
  EXPECT_EQ(printed_by("scree-topo place --topology two --gpus 1 -- echo --help -- --svg="),
            "--help -- --svg=\n");
}

TEST(CommandLines, BenchLetsQuickChangeOnlyDefaults) {
  const auto json = json_from(kBench + "--repeats 7 --repeats=1 --only time --verify --json --quick");
  EXPECT_EQ(json.at("method").at("repeats"), 1);
  EXPECT_EQ(json.at("method").at("warmup"), 0);
  EXPECT_EQ(json.at("sections").size(), 1U);
  for (const char* only : {"--only time,bandwidth", "--only=bandwidth --only time"})
    EXPECT_EQ(json_from(kBench + "--quick --repeats 1 " + only).at("sections").size(), 2U);
}

TEST(CommandLines, AppsReadEveryBitOfASeed) {
  const auto graph_of = [](const std::string& seed) {
    return printed_by("scree-graph sssp --generate=kronecker:4 --output - --seed " + seed);
  };
  EXPECT_NE(graph_of("18446744073709551615"), graph_of("18446744073709551614"));
  EXPECT_EQ(graph_of("1844674407370955161e1"), graph_of("18446744073709551610"));
  EXPECT_EQ(json_from("scree-kmeans -k2 --generate blobs:1E2 --json=true").at("points"), 100);
}

TEST(CommandLines, WrongCallsGetStatusTwoAndOneLine) {
  for (const char* call : {"scree-run --p 2 true",
                           "scree-run -n 1 --place",
                           "scree-run -n= 1 true",
                           "scree-run --check true",
                           "scree-topo show --svg --json",
                           "scree-topo show --top two",
                           "scree-topo show -- true",
                           "scree-topo place --gpus 1 --",
                           "scree-topo SHOW",
                           "scree-topo show --insensitive",
                           "scree-topo replay a b",
                           "scree-bench rate --html --json",
                           "scree-bench rate --html= x",
                           "scree-bench rate --only time,",
                           "scree-bench rate --quic",
                           "scree-check now",
                           "scree-gups now",
                           "scree-gups --updates 1 --updates 2",
                           "scree-graph --generate kronecker:1",
                           "scree-kmer count",
                           "scree-graph bfs --generate kronecker:1 --seed 18446744073709551616"}) {
    const Outcome outcome = beside_machine(call);
    EXPECT_EQ(outcome.status, 2) << call << '\n' << outcome;
    EXPECT_EQ(outcome.count("\n"), 1U) << call << '\n' << outcome;
    EXPECT_EQ(outcome.out, "") << call;
  }
}

TEST(CommandLines, HelpAndVersionNeedNothingElse) {
  for (const std::string name : {"scree-run", "scree-topo", "scree-bench", "scree-check", "scree-graph"}) {
    for (const char* call : {" -h", " --help", " --help --nonsense"})
      EXPECT_PRED_FORMAT2(testing::IsSubstring, "Usage: ", printed_by(name + call));
    EXPECT_EQ(printed_by(name + " --version"), name + " " SCREE_VERSION "\n");
  }
  EXPECT_NE(printed_by("scree-bench --help --repeats 0 --html"), "");
}

TEST(CommandLines, ACountMeansTheSameEverywhere) {
  for (const std::string count : {"1500", "1.5e3", "1500.0", "15E+2"}) {
    EXPECT_EQ(json_from("scree-gups --json --log2-size 4 --updates " + count).at("updates"), 1500);
    EXPECT_EQ(json_from("scree-kmeans --json -k 1 --generate blobs:" + count).at("points"), 1500);
    EXPECT_EQ(
        json_from(detail::text(kBench, "--quick --repeats 1 --size ", count)).at("method").at("words_per_pe"),
        1500);
  }
  EXPECT_EQ(printed_by("scree-run -n 0.2e1 echo x"), "x\nx\n");
  EXPECT_EQ(json_from("scree-topo place --topology two --json --gpus 2.0").at("gpus").size(), 2U);
}

TEST(CommandLines, OnlyTheFirstRankOfAnyLauncherSpeaks) {
  for (const std::string name : {" scree-gups", " scree-bench", " scree-check"}) {
    for (const std::string rank : {"SCREE_PE=", "PMIX_RANK=", "SLURM_PROCID="}) {
      EXPECT_EQ(shell(detail::text(rank, 0, name, " --nonsense")).count("--nonsense"), 1U) << rank << name;
      const Outcome other =
          shell(detail::text(rank, 1, name, " --version && ", rank, 1, name, " --nonsense"));
      EXPECT_EQ(other.status, 2);
      EXPECT_EQ(other.out + other.err, "") << rank << name;
    }
  }
}

TEST(CommandLines, ProgramsThatJoinNoJobSpeakOnEveryPe) {
  for (const std::string name : {"scree-run", "scree-topo"}) {
    EXPECT_NE(printed_by("SCREE_PE=1 " + name + " --version"), "");
    EXPECT_EQ(shell("SCREE_PE=1 " + name + " --nonsense").count("--nonsense"), 1U);
  }
}

}  // namespace
}  // namespace scree::test
