// scree-kmeans as a program, and the parts that no command line reaches. The Results tests that start the
// program run on whichever backend SCREE_BACKEND names.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <set>

#include "kmeans/tile.hpp"
#include "tests/apps/program.hpp"

// The program is not a library. As plain C++, its kernels run on the CPU backend.
#include "kmeans/assignment.cu"
#include "kmeans/lloyd.cpp"
#include "kmeans/seeder.cu"
#include "kmeans/share.cu"
#include "kmeans/simd.cpp"
#include "kmeans/spares.cpp"
#include "kmeans/sums.cu"

namespace scree::test {
namespace {

using KmeansResults = ProgramTest;

TEST_F(KmeansResults, FindsTheGroupsAndSaysWhatItLeftOut) {
  folder.save("p", "x,\"kind \"\"é\"\"\",y\n10,a,10\n0,b,0\n0,b,NA\n10,a,14\n2,b,0\n");
  const auto result = verified(2, "scree-kmeans p --clusters 2 --restarts 3");
  EXPECT_EQ(result.at("centers"), nlohmann::json::parse("[[10.0, 12.0], [1.0, 0.0]]"));
  EXPECT_EQ(result.at("inertia"), 10.0);
  EXPECT_EQ(result.at("converged"), true);
  EXPECT_EQ(result.at("columns_left_out"), nlohmann::json::array({"kind \"é\""}));
  EXPECT_EQ(result.at("lines_left_out"), nlohmann::json::array({4}));
  EXPECT_EQ(output(), "1 0\n2 1\n4 0\n5 1\n");
}

TEST_F(KmeansResults, GeneratedPointsClusterAlikeOnAnyNumberOfPes) {
  const std::string command = "scree-kmeans --generate blobs:600 --dimensions 5 --clusters 4 --restarts 3";
  const double inertia = verified(1, command).at("inertia");
  const std::string labels = output();
  EXPECT_NEAR(inertia, 600 * 5, 300) << "each coordinate has a variance of 1";
  EXPECT_NEAR(verified(3, command).at("inertia").get<double>(), inertia, 1e-6);
  EXPECT_EQ(output(), labels);
}

TEST_F(KmeansResults, BoundsLeaveNoPointWithAFartherCenter) {
  // The clouds overlap, so points keep moving; and there are enough of them for the gaps between centers.
  const auto result = verified(
      2, "scree-kmeans --generate blobs:500 --dimensions 1 --clusters 7 --restarts 1 --iterations 5");
  EXPECT_EQ(result.at("iterations"), 5);
}

/// Small whole numbers make the sums exact in any order, and give many ties.
std::vector<double> whole_numbers(std::size_t count, unsigned range, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<double> numbers(count);
  for (double& number : numbers) number = static_cast<double>(random() % range);
  return numbers;
}

template <std::size_t kWidth>
void expect_tiles_like_plain_loops(std::size_t count, std::size_t dimensions, std::size_t clusters) {
  SCOPED_TRACE(testing::Message() << kWidth << " lanes, " << dimensions << " dimensions");
  const std::vector<double> coordinates = whole_numbers(count * dimensions, 4, 1);
  const std::vector<double> center_coordinates = whole_numbers(clusters * dimensions, 4, 2);
  const std::vector<double> now = whole_numbers(count, 5 * dimensions, 3);
  const kmeans::PointsRef points{coordinates.data(), count, dimensions, dimensions, 1};
  const kmeans::CentersRef centers{center_coordinates.data(), clusters, dimensions};
  std::vector<std::uint32_t> list(count);
  std::iota(list.rbegin(), list.rend(), 0);
  const kmeans::Sample sample{list.data(), count, now.data(), 0};

  std::vector<double> scratch(kmeans::simd::kMostTilePoints * dimensions), gains(clusters),
      plain_gains(clusters);
  std::vector<kmeans::Nearest> nearest(count);
  kmeans::simd::run_in_tiles<kWidth>(
      kmeans::simd::Search{points, list.data(), count, centers, nearest.data()}, scratch.data());
  kmeans::simd::run_in_tiles<kWidth>(kmeans::simd::TryCandidates{points, sample, centers, gains.data()},
                                     scratch.data());
  for (std::size_t j = 0; j < count; ++j) {
    std::vector<std::pair<double, std::uint32_t>> squares = {{HUGE_VAL, 0}};
    for (std::uint32_t k = 0; k < clusters; ++k) {
      squares.emplace_back(points.square(list[j], centers[k]), k);
      plain_gains[k] += std::max(now[list[j]] - squares.back().first, 0.0);
    }
    std::sort(squares.begin(), squares.end());
    EXPECT_EQ(std::pair(nearest[j].least, nearest[j].center), squares[0]);
    EXPECT_EQ(nearest[j].second, squares[1].first);
  }
  EXPECT_EQ(gains, plain_gains);
}

TEST_F(KmeansResults, VectorsOfEveryWidthAgreeWithPlainLoops) {
  for (const auto& [count, dimensions, clusters] : {std::tuple(1, 1, 1), {37, 3, 7}, {16, 67, 8}}) {
    expect_tiles_like_plain_loops<2>(count, dimensions, clusters);
    expect_tiles_like_plain_loops<4>(count, dimensions, clusters);
    expect_tiles_like_plain_loops<8>(count, dimensions, clusters);
  }
}

/// Runs Lloyd's algorithm on points of one dimension, from seeds that k-means++ would hardly choose.
kmeans::Clustering from_seeds(const std::vector<double>& coordinates, const std::vector<double>& seeds) {
  io::Points points{1, coordinates, std::vector<std::uint64_t>(coordinates.size())};
  std::iota(points.rows.begin(), points.rows.end(), 1);
  Config config = Config::from_env();
  config.backend = Backend::cpu;
  Runtime rt(config);
  kmeans::Share share(rt, points);
  kmeans::Seeder seeder(rt, share, seeds.size());
  kmeans::Assignment assignment(rt, share, seeds.size());
  return kmeans::lloyd(seeds, 100, HUGE_VAL, assignment, seeder, app::ignore_progress)
      .value_or(kmeans::Clustering{});
}

TEST_F(KmeansResults, EmptyClustersStartAgainAtFarPoints) {
  const kmeans::Clustering result = from_seeds({0, 2, 100, 102, 200, 202}, {0, -1000, -2000});
  EXPECT_EQ(result.sizes, (std::vector<std::uint64_t>{2, 2, 2}));
  EXPECT_EQ(result.inertia, 6);
}

TEST_F(KmeansResults, APointStaysPutAtATie) {
  // The means are -1 and 1, and the point at 0 has started in the second cluster.
  const kmeans::Clustering result = from_seeds({-1, 0, 2}, {-2, 0});
  EXPECT_EQ(result.sizes, (std::vector<std::uint64_t>{1, 2}));
  EXPECT_EQ(result.iterations, 2U);
}

TEST_F(KmeansResults, AFarPointThatLeavesTakesNoPrecisionWithIt) {
  const kmeans::Clustering result = from_seeds({1, 2, 1e20, 1.5e20}, {0, 2.5e20});
  EXPECT_EQ(result.centers, (std::vector{1.5, 1.25e20}));
}

using KmeansProgram = ProgramTest;

TEST_F(KmeansProgram, SeedsAreTheSameOnAnyNumberOfPes) {
  // On a lattice many candidates are equally good, and only rounding tells them apart.
  std::string points;
  for (int k = 0; k < 6000; ++k)
    points += std::to_string(k % 12 * 0.1) + "," + std::to_string(k / 12 % 10 * 0.1) + "\n";
  folder.save("p", points);
  const std::string command = "scree-kmeans p --clusters 9 --restarts 1 --iterations 1";
  const auto seeds = [&](int n_pes) {
    return verified(n_pes, command).at("centers").get<std::set<std::vector<double>>>();
  };
  const auto on_one = seeds(1);
  for (const int n_pes : {2, 3, 5}) EXPECT_EQ(seeds(n_pes), on_one) << n_pes;
}

TEST_F(KmeansProgram, OneRunFindsEveryCloud) {
  const auto result =
      verified(2, "scree-kmeans --generate blobs:12000 --dimensions 9 --clusters 40 --restarts 1");
  EXPECT_EQ(result.at("sizes"), std::vector<int>(40, 300));
}

TEST_F(KmeansProgram, ConvergesWithOneClusterAndWithMany) {
  for (const std::string shape : {"blobs:9000 --dimensions 3 -k 1", "blobs:9000 --dimensions 2 -k 31",
                                  "blobs:40 --dimensions 1001 -k 5", "blobs:1100 --dimensions 2 -k 513"})
    EXPECT_EQ(verified(1, "scree-kmeans --restarts 1 --generate " + shape).at("converged"), true) << shape;
}

TEST_F(KmeansProgram, PesMayHaveNoPoints) {
  const auto result = verified(5, "scree-kmeans --generate blobs:3 --clusters 3 --restarts 2");
  EXPECT_EQ(result.at("inertia"), 0);
  EXPECT_EQ(output(), "1 0\n2 1\n3 2\n");
}

TEST_F(KmeansProgram, SeedsGoToFarPoints) {
  // Uniform seeds would all but surely fall in the crowd, and one iteration moves nothing.
  std::string points = "1e6\n-1e6\n";
  for (int k = 0; k < 1000; ++k) points += std::to_string(k % 7) + "\n";
  folder.save("p", points);
  const auto result = verified(2, "scree-kmeans p --clusters 3 --restarts 1 --iterations 1");
  EXPECT_EQ(result.at("sizes"), nlohmann::json::array({1, 1, 1000}));
  EXPECT_EQ(result.at("converged"), false);
}

TEST_F(KmeansProgram, FarFromTheOriginNoPrecisionIsLost) {
  folder.save("p", "1000000000000.25\n1000000000000.75\n1000000000100\n");
  EXPECT_EQ(verified(4, "scree-kmeans p --clusters 2").at("inertia"), 0.125);
}

TEST_F(KmeansProgram, RefusesOnce) {
  folder.save("p", "x,y\n1,1\n1,1\n2,2\n");
  folder.save("bad", "x,y\n1,1\n1,1\n2,two\n");
  expect_refusal("scree-kmeans p", "--clusters is required");
  expect_refusal("scree-kmeans p --clusters 3", "the number of distinct points is only 2");
  expect_refusal("scree-kmeans p --clusters 4e9", "the number of points is only 3");
  expect_refusal("scree-kmeans bad --clusters 2", "scree-kmeans: bad:4: y is \"two\"");
  expect_refusal("scree-kmeans --generate blobs:4e9 --dimensions 1e6 --clusters 2", "GB of memory");
}

}  // namespace
}  // namespace scree::test
