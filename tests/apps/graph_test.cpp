// scree-graph as a program. The Results tests run on whichever backend SCREE_BACKEND names.
#include <random>

#include "tests/apps/program.hpp"

namespace scree::test {
namespace {

class GraphResults : public ProgramTest {
 protected:
  // A triangle with a tail, a repeated edge and a loop; and apart from that a pair with ids of 64 bits.
  GraphResults() {
    folder.save(
        "g",
        "10 20 4\n10 30 1\n30 20 2\n20 40 0\n10 20 9\n40 40 1\n18446744073709551615 9007199254740993 5\n");
  }

  static std::string lines(const std::vector<std::string>& values) {
    const char* const ids[] = {"10", "20", "30", "40", "9007199254740993", "18446744073709551615"};
    std::string text;
    for (std::size_t k = 0; k < values.size(); ++k) text += ids[k] + (" " + values[k]) + "\n";
    return text;
  }
};

TEST_F(GraphResults, BfsGivesDepthsByTheFilesOwnIds) {
  const std::string unreached = "9223372036854775807";
  const auto result = verified(2, "scree-graph bfs g");
  EXPECT_EQ(output(), lines({"0", "1", "1", "2", unreached, unreached}));
  EXPECT_EQ(result.at("vertices"), 6);
  EXPECT_EQ(result.at("arcs"), 6);
  EXPECT_EQ(result.at("reached"), 4);
  EXPECT_DOUBLE_EQ(result.at("edges_per_second").get<double>(), 5 / result.at("seconds").get<double>());

  EXPECT_EQ(verified(1, "scree-graph bfs g --undirected --source 40").at("arcs"), 11);
  EXPECT_EQ(output(), lines({"2", "1", "2", "0", unreached, unreached}));
}

TEST_F(GraphResults, SsspTakesTheLightestWay) {
  verified(2, "scree-graph sssp g --layout cyclic");
  EXPECT_EQ(output(), lines({"0.000000000000000e+00", "3.000000000000000e+00", "1.000000000000000e+00",
                             "3.000000000000000e+00", "Infinity", "Infinity"}));
}

TEST_F(GraphResults, SsspCopesWithChainsHubsAndWeightsOfAnySize) {
  // A ladder whose rungs a thread follows by itself, with a hub that also leads to some of them.
  std::mt19937 random(1);
  for (const std::vector<std::string>& weights :
       {std::vector<std::string>{"0"}, {"0", "1", "7", "300"}, {"1e-300", "1", "1e298"}}) {
    std::string edges;
    const auto add = [&](int from, int to) {
      edges +=
          std::to_string(from) + " " + std::to_string(to) + " " + weights[random() % weights.size()] + "\n";
    };
    for (int v = 0; v < 80; ++v) add(v, v + 1), add(v, v + 2), add(v / 3 * 3, v % 3 == 0 ? 99 : v);
    folder.save("g", edges);
    EXPECT_EQ(verified(2, "scree-graph sssp g --undirected").at("reached"), 83);
  }
}

TEST_F(GraphResults, PageRankSpreadsTheRankOfVerticesWithoutArcs) {
  // From 1/4 each, 1 and 2 send theirs, and 3 and 4 strand 1/2: every rank is 1/8 + 1/16 + half of the sum.
  folder.save("g", "p sp 4 3\na 1 2 9\na 1 3 1\na 2 3 1\n");
  verified(3, "scree-graph pagerank g --iterations 1 --damping 0.5");
  EXPECT_EQ(
      output(),
      "1 1.875000000000000e-01\n2 2.500000000000000e-01\n3 3.750000000000000e-01\n4 1.875000000000000e-01\n");
}

TEST_F(GraphResults, ComponentsIgnoreDirectionAndGoByTheirSmallestId) {
  EXPECT_EQ(verified(2, "scree-graph cc g").at("components"), 2);
  EXPECT_EQ(output(), lines({"10", "10", "10", "10", "9007199254740993", "9007199254740993"}));
}

TEST_F(GraphResults, ColoringIgnoresLoopsAndDirection) {
  const auto result = verified(2, "scree-graph color g");
  EXPECT_EQ(result.at("colors"), 3);
  EXPECT_EQ(result.at("arcs"), 6);
  std::map<std::uint64_t, int> colors;
  std::istringstream pairs(output());
  for (std::uint64_t id = 0; pairs >> id;) pairs >> colors[id];
  EXPECT_EQ(std::set({colors.at(10), colors.at(20), colors.at(30)}).size(), 3U);
  EXPECT_NE(colors.at(20), colors.at(40));
  EXPECT_NE(colors.at(9007199254740993), colors.at(UINT64_MAX));
}

TEST_F(GraphResults, TrianglesIgnoreDirectionLoopsAndRepeats) {
  EXPECT_EQ(verified(2, "scree-graph triangles g").at("triangles"), 1);
  EXPECT_EQ(output(), lines({"1", "1", "1", "0", "0", "0"}));
}

TEST_F(GraphResults, LccCountsTheArcsAmongNeighboursInEachDirection) {
  // Vertex 1 has the neighbours 2, 3 and 4, of which the first two have an arc each way.
  folder.save("g", "1 2\n3 1\n1 4\n4 1\n2 3\n3 2\n2 2\n");
  EXPECT_DOUBLE_EQ(verified(3, "scree-graph lcc g").at("mean_lcc").get<double>(), 1. / 3);
  EXPECT_EQ(
      output(),
      "1 3.333333333333333e-01\n2 5.000000000000000e-01\n3 5.000000000000000e-01\n4 0.000000000000000e+00\n");
  EXPECT_DOUBLE_EQ(verified(2, "scree-graph lcc g --undirected").at("mean_lcc").get<double>(), 7. / 12);
}

TEST_F(GraphResults, CdlpCountsAMutualNeighbourTwiceAndGivesATieToTheSmallestLabel) {
  folder.save("g", "5 1\n5 9\n9 5\n7 9\n1 7\n8 8\n");
  verified(2, "scree-graph cdlp g --iterations 1");
  EXPECT_EQ(output(), "1 5\n5 9\n7 1\n8 8\n9 5\n");
  EXPECT_EQ(verified(1, "scree-graph cdlp g --undirected").at("iterations"), 10);
}

TEST_F(GraphResults, ThePushFormsGiveTheSameValues) {
  for (const std::string algorithm : {"bfs", "sssp", "pagerank --iterations 2"})
    EXPECT_EQ(verified(2, "scree-graph " + algorithm + " g --method push").at("method"), "push");
}

TEST_F(GraphResults, AGeneratedGraphIsTheSameForAnyPesAndLayout) {
  for (const std::string algorithm :
       {"bfs", "sssp", "cc", "color", "pagerank --iterations 3", "cdlp --iterations 2", "lcc"}) {
    const std::string command = "scree-graph " + algorithm + " --generate kronecker:8";
    const auto alone = verified(1, command);
    const std::string values = output();
    EXPECT_EQ(alone.at("vertices"), 256);
    EXPECT_EQ(verified(3, command + " --layout interleaved:5").at("arcs"), alone.at("arcs"));
    // Ranks are sums in no fixed order.
    EXPECT_TRUE(algorithm.starts_with("pagerank") || output() == values) << algorithm;
  }
}

TEST_F(GraphResults, NamesComeBackAsWrittenWithQuotesWhereTheyNeedThem) {
  folder.save("g", "from,to,km\nNew York,\"Bo, \"\"B\"\"\",2\nNew York,007,5\n007,Zo\xeb,1\n=1+1,7,1\n");
  for (const std::string layout : {"block", "cyclic"}) {
    verified(3, "scree-graph cc g --layout " + layout);
    EXPECT_EQ(output(), "7 7\n007 007\n=1+1 7\n\"Bo, \"\"B\"\"\" 007\n\"New York\" 007\nZo\xeb 007\n");
  }
  const auto report = verified(2, "scree-graph sssp g --source 'New York'");
  EXPECT_EQ(report.at("source"), "New York");
  EXPECT_EQ(report.at("max_distance"), 6);
  EXPECT_EQ(report.at("columns"), nlohmann::json({"from", "to", "km"}));
}

using GraphProgram = ProgramTest;

TEST_F(GraphProgram, ManyPesMayShareOneVertex) {
  folder.save("g", "p sp 1 0\n");
  for (const std::string algorithm : {"bfs", "sssp", "pagerank", "cc", "color", "cdlp", "lcc", "triangles"})
    EXPECT_EQ(verified(3, "scree-graph " + algorithm + " g").at("vertices"), 1);
}

TEST_F(GraphProgram, EdgesAreDistributedInSeveralBatches) {
  for (const std::string algorithm : {"sssp", "color"})
    EXPECT_GT(verified(2, "scree-graph " + algorithm + " --generate kronecker:14").at("arcs"), 400'000);
}

TEST_F(GraphProgram, ALongPathIsOneComponent) {
  std::string path;
  for (int v = 0; v < 20'000; ++v) path += std::to_string(v + 1) + " " + std::to_string(v) + "\n";
  folder.save("g", path);
  EXPECT_EQ(verified(2, "scree-graph cc g").at("components"), 1);
}

TEST_F(GraphProgram, ComponentsAreFoundThatOnlyUnsampledArcsJoin) {
  // Dense clusters with ids all over the range hang together by single arcs in either direction.
  std::mt19937 random(1);
  constexpr unsigned kClusters = 40;
  const auto member = [&](unsigned cluster) {
    return std::to_string(cluster + kClusters * (random() % (cluster == 7 ? 400 : 20)));
  };
  std::string edges;
  for (unsigned cluster = 0; cluster < kClusters; ++cluster) {
    for (int k = 0; k < (cluster == 7 ? 8000 : 400); ++k)
      edges += member(cluster) + " " + member(cluster) + "\n";
    if (cluster < 30)
      edges += member(cluster / 2 * 2 + 1) + " " + member(cluster / 2 * 2 + cluster % 2 * 2) + "\n";
  }
  folder.save("g", edges);
  for (const std::string options : {"", " --undirected", " --layout cyclic", " --undirected --layout cyclic"})
    EXPECT_EQ(verified(3, "scree-graph cc g" + options).at("components"), 10) << options;
}

TEST_F(GraphProgram, ADeepSearchMayEndInACrowd) {
  std::string edges;
  for (int v = 0; v < 38; ++v) edges += std::to_string(v) + " " + std::to_string(v + 1) + "\n";
  for (int v = 39; v < 500; ++v)
    edges += "38 " + std::to_string(v) + "\n" + std::to_string(v) + " " + std::to_string(v + 461) + "\n";
  folder.save("g", edges);
  EXPECT_EQ(verified(3, "scree-graph bfs g --undirected").at("max_depth"), 40);
}

TEST_F(GraphProgram, OnlyThePushFormsSendAMessageForEachArc) {
  for (const std::string algorithm : {"bfs", "sssp", "pagerank --iterations 1"}) {
    for (const bool pushes : {false, true}) {
      const Outcome outcome = run("SCREE_STATS=stats scree-run -n 2 scree-graph " + algorithm +
                                  " --generate kronecker:12 --json" + (pushes ? " --method push" : ""));
      const double arcs = nlohmann::json::parse(outcome.out).at("arcs");
      const auto pes = nlohmann::json::parse(folder.read("stats")).at("per_pe");
      const double sent =
          pes[0].at("remote_messages").get<double>() + pes[1].at("remote_messages").get<double>();
      EXPECT_TRUE(pushes ? sent > 0.4 * arcs : sent < 0.2 * arcs)
          << algorithm << ": " << sent << " of " << arcs;
    }
  }
  const Outcome outcome = run("scree-run -n 2 scree-graph cc --generate kronecker:4 --method push --json");
  EXPECT_EQ(outcome.err, "scree-graph: cc has no push form, so it runs as with --method auto\n");
  EXPECT_EQ(nlohmann::json::parse(outcome.out).at("method"), "auto");
}

TEST_F(GraphProgram, WorksInAPipeline) {
  for (const std::string name : {"-", "/dev/stdin"}) {
    const Outcome outcome = run("printf '1 2\\n2 3\\n' | scree-run -n 2 scree-graph bfs " + name +
                                " --output " + (name == "-" ? "-" : "/dev/stdout"));
    EXPECT_EQ(outcome.out, "1 0\n2 1\n3 2\n");
    EXPECT_EQ(outcome.err, "");
  }
}

TEST_F(GraphProgram, RefusesOnceAndLeavesTheOutputAlone) {
  folder.save("g", "1 2 4\n2 3 1\n3 4 1\n4 5 -1\n");
  folder.save("out", "old");
  expect_refusal("scree-graph sssp g --output out", "scree-graph: g:4: the weight -1 is negative");
  expect_refusal("scree-graph bfs g --source 9 --output out", "--source 9: g has no such vertex");
  expect_refusal("scree-graph bfs g --output ./g", "this is an input file");
  expect_refusal("scree-graph bfs", "either a FILE or --generate");
  expect_refusal("scree-graph dfs g", "expected one of bfs, sssp");
  expect_refusal("scree-graph bfs g --layout interleaved:0", "--layout interleaved:0");
  expect_refusal("scree-graph pagerank g --damping nan", "--damping nan");
  expect_refusal("scree-graph bfs --generate kronecker:32", "a scale from 0 to 31");
  expect_refusal("scree-graph bfs --generate kronecker:31 --edge-factor 1e6", "GB of memory");
  EXPECT_EQ(output(), "old");
}

TEST_F(GraphProgram, ManyNamesGiveTheSameResultOnAnyPes) {
  std::string edges = "source,target\n";
  for (int k = 10'000; k < 20'000; ++k) {
    edges += "v" + std::to_string(k == 10'000 ? k : 10'000 + k % 7) + ",v" + std::to_string(k) + "\n";
  }
  folder.save("g", edges);
  verified(1, "scree-graph cdlp g");
  const std::string alone = output();
  EXPECT_EQ(std::count(alone.begin(), alone.end(), '\n'), 10'000);
  EXPECT_TRUE(alone.starts_with("v10000 v100"));
  verified(3, "scree-graph cdlp g --layout interleaved:100");
  EXPECT_TRUE(output() == alone);
  expect_refusal("scree-graph bfs g --source V1",
                 R"(--source "V1": g has no such vertex; its first name is "v10000")");
}

TEST_F(GraphProgram, WarnsOnceAndSaysHowItReadTheFile) {
  folder.save("g", "Roads\n\n# note\na;b;lanes\n1;2;2\na;b;lanes\n2;3;4\n;;\n");
  const Outcome outcome = run("scree-run -n 2 scree-graph sssp g --json");
  const std::string warning =
      "g:5: \"lanes\" is taken for the weight; choose with --columns SOURCE,TARGET[,WEIGHT]";
  EXPECT_EQ(outcome.err, "scree-graph: warning: " + warning + "\n");
  const auto report = nlohmann::json::parse(outcome.out);
  EXPECT_EQ(report.at("warnings"), nlohmann::json({warning}));
  for (const auto& [key, count] : {std::pair("data_lines", 2),
                                   {"title_lines", 2},
                                   {"comment_lines", 1},
                                   {"blank_lines", 2},
                                   {"repeated_headers", 1}})
    EXPECT_EQ(report.at(key), count) << key;
  EXPECT_EQ(run("scree-graph sssp g --columns b,a,3 --source 3 --output -").err, "");
}

TEST_F(GraphProgram, FailsOnceIfTheOutputCannotBeWritten) {
  const Outcome outcome = run("scree-run -n 2 scree-graph cc --generate kronecker:4 --output /dev/full");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.err, "scree-graph: cannot write /dev/full: No space left on device\n");
}

TEST_F(GraphProgram, ShowsProgressOnATerminalOnly) {
  const std::string command = "scree-graph cc --generate kronecker:4";
  EXPECT_EQ(run(command).err, "");
  if (run("command -v script").status != 0) GTEST_SKIP() << "there is no script(1) to make a terminal";
  EXPECT_NE(run("script -qc '" + command + "' /dev/null").out.find("scree-graph: numbering vertices..."),
            std::string::npos);
}

}  // namespace
}  // namespace scree::test
