// The apps on published data, against published results. The data is not part of the project.
#include <cmath>

#include "tests/apps/program.hpp"

namespace scree::test {
namespace {

const std::string kData = REAL_DATA "/";

class RealData : public ProgramTest {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(kData)) GTEST_SKIP() << "skipped: there is no " << kData;
  }

  static std::string file(const std::string& name) { return " '" + kData + name + "'"; }
};

TEST_F(RealData, GraphsHaveTheirPublishedSizesAndVerify) {
  const std::tuple<std::string, int, int, int> graphs[] = {{"4.wel", 13, 58, 1},
                                                           {"Ragusa16.mtx", 24, 81, 1},
                                                           {"bcspwr10.mtx", 5300, 21'842, 1},
                                                           {"cage5.mtx", 37, 233, 1},
                                                           {"chameleon_edges.csv", 2277, 36'101, 1},
                                                           {"email-Enron.txt.gz", 36'692, 367'662, 1065},
                                                           {"lesmis.graph", 77, 508, 1},
                                                           {"rome99.gr", 3353, 8859, 1},
                                                           {"wiki-Vote.txt", 7115, 103'689, 24},
                                                           {"wing.graph", 62'032, 243'088, 1}};
  const int sizes[] = {1, 2, 5};
  std::size_t turn = 0;
  for (const auto& [name, vertices, arcs, components] : graphs) {
    for (const std::string algorithm :
         {"bfs", "sssp", "pagerank", "cc", "color", "cdlp", "lcc", "triangles"}) {
      const auto result = verified(sizes[turn++ % 3], "scree-graph " + algorithm + file("graphs/" + name));
      EXPECT_EQ(result.at("vertices"), vertices) << name;
      EXPECT_EQ(result.at("arcs"), arcs) << name;
      EXPECT_TRUE(algorithm != "cc" || result.at("components") == components) << name;
      EXPECT_TRUE(algorithm != "triangles" || vertices != 36'692 || result.at("triangles") == 727'044);
    }
  }
}

TEST_F(RealData, TheGraphalyticsExampleMatchesItsOutputs) {
  const std::string example = "graphs/graphalytics/example-directed";
  for (const auto& [command, suffix] :
       {std::pair("bfs --source 1", "-BFS"), std::pair("sssp --source 1", "-SSSP"),
        std::pair("pagerank --iterations 2", "-PR"), std::pair("cc", "-WCC"),
        std::pair("cdlp --iterations 2", "-CDLP"), std::pair("lcc", "-LCC")}) {
    verified(2, std::string("scree-graph ") + command + file(example + ".e"));
    std::istringstream ours(output()), theirs(contents_of(kData + example + suffix));
    int words = 0;
    for (std::string our, their; theirs >> their && ours >> our; ++words)
      EXPECT_TRUE(our == their || std::abs(std::stod(our) - std::stod(their)) < 1e-12) << our << ' ' << their;
    EXPECT_EQ(words, 20) << command;
  }
}

TEST_F(RealData, QuirksHaveTheirStatedResults) {
  for (const auto& [name, vertices, arcs] :
       {std::tuple("spaces-and-blanks.mtx", 4, 3), std::tuple("symmetric-diagonal.mtx", 3, 6),
        std::tuple("isolated-tail.mtx", 6, 2), std::tuple("both-directions.txt", 3, 4),
        std::tuple("big-ids.el", 3, 2), std::tuple("spreadsheet.csv", 3, 2),
        std::tuple("dimacs-named.txt", 4, 2), std::tuple("negative.wel", 3, 2)}) {
    const auto result = verified(2, "scree-graph bfs" + file(std::string("quirks/") + name));
    EXPECT_EQ(result.at("vertices"), vertices) << name;
    EXPECT_EQ(result.at("arcs"), arcs) << name;
  }
  expect_refusal("scree-graph bfs" + file("quirks/truncated.mtx"), "5 entries declared, 2 found");
  expect_refusal("scree-graph bfs" + file("quirks/zero-based.mtx"), ":3: vertex 0");
  expect_refusal("scree-graph bfs" + file("quirks/huge-header.mtx"), ":2: ");
  expect_refusal("scree-graph sssp" + file("quirks/negative.wel"), ":2: ");
}

TEST_F(RealData, IrisReachesItsKnownInertia) {
  EXPECT_NEAR(verified(2, "scree-kmeans --clusters 3" + file("points/iris.csv")).at("inertia").get<double>(),
              78.8514, 1e-4);
}

TEST_F(RealData, PhageLambdaIsOneContig) {
  const auto result =
      verified(2, "scree-kmer contigs -k 31 --min-count 1" + file("sequences/lambda_virus.fa"));
  EXPECT_EQ(result.at("contigs"), 1);
  EXPECT_EQ(result.at("longest_contig"), 48'502);
}

TEST_F(RealData, ReadsCoverTheirReference) {
  const std::string reads = file("sequences/ecoli_1K_1.fq.gz") + file("sequences/ecoli_1K_2.fq.gz");
  const auto alone = verified(3, "scree-kmer contigs -k 31" + reads);
  const auto both = verified(2, "scree-kmer count -k 31" + reads + file("sequences/reference_1K.fa.gz"));
  EXPECT_EQ(alone.at("sequences"), 4108);
  EXPECT_EQ(both.at("distinct_kmers"), alone.at("distinct_kmers"));
}

}  // namespace
}  // namespace scree::test
