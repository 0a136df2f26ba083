#include "tools/topo/place/placement.hpp"

#include <numeric>
#include <random>

#include "host/base/text.hpp"
#include "tests/topology/machines.hpp"

namespace scree::detail::topo {
namespace {

using Gpus = std::vector<int>;

Placement placed(const Topology& machine, Policy policy, int pes, const Gpus& busy = {},
                 bool sensitive = true, Shape shape = Shape::ring) {
  return place(machine, first_gpus(machine.size()) & ~set_of(busy), {Pattern::of(shape, pes), sensitive},
               policy);
}

Gpus sorted(const Placement& placement) { return members_of(set_of(placement.gpus)); }

TEST(Mapa, BestRingsOfTheCubeMeshHaveThePublishedScores) {
  const Topology machine = machine_in(cube_mesh());
  int pes = 2;
  for (const double best : {100, 125, 175, 210, 275, 325, 400})
    EXPECT_EQ(placed(machine, Policy::greedy, pes++).aggregate, best);
  const Placement three = placed(machine, Policy::preserve, 3);
  EXPECT_EQ(three.gpus, (Gpus{0, 2, 3}));
  EXPECT_EQ(three.aggregate, 125);
  EXPECT_EQ(three.preserved, 275);
  EXPECT_NEAR(three.predicted, 57.858, 1e-3);
}

TEST(Mapa, RegressionHasThePublishedValues) {
  EXPECT_NEAR(regression(1, 0, 0), 39.079, 1e-3);
  EXPECT_NEAR(regression(2, 1, 0), 57.858, 1e-3);
  EXPECT_NEAR(regression(1, 1, 1), 24.107, 1e-3);
  EXPECT_NEAR(placed(machine_in(cube_mesh()), Policy::preserve, 2).predicted, 39.079, 1e-3);
}

TEST(Mapa, AggregateStandsInWhereTheRegressionMisleads) {
  const Topology mesh = machine_in(cube_mesh());
  const Topology bridged = machine_in(smi_table(4, [](int a, int b) {
    return a == 1 && b == 2 ? 4 : a == 0 ? 2 : 0;
  }));
  const Placement clique = placed(mesh, Policy::preserve, 4, {}, true, Shape::all_to_all);
  for (const auto& [placement, aggregate, why] :
       {std::tuple(placed(mesh, Policy::preserve, 8), 400, "five GPUs"),
        std::tuple(clique, 225, "five edges"),
        std::tuple(placed(bridged, Policy::preserve, 2), 200, "above NV2")}) {
    EXPECT_EQ(placement.aggregate, aggregate);
    EXPECT_EQ(placement.predicted, aggregate);
    EXPECT_HAS(placement.notes.at(0), why);
  }
  // All-to-all on a fully linked quartet would lose to a set with two PCIe hops.
  EXPECT_LT(regression(3, 3, 0), regression(1, 3, 2));
}

TEST(Policies, BaselineTakesTheLowestAndTopoAwareStaysInAGroupIfItCan) {
  const Topology machine = machine_in(cube_mesh());
  EXPECT_EQ(placed(machine, Policy::baseline, 3, {0, 3}).gpus, (Gpus{1, 2, 4}));
  EXPECT_EQ(placed(machine, Policy::topo_aware, 2, {0, 3}).gpus, (Gpus{1, 2}));
  EXPECT_EQ(placed(machine, Policy::topo_aware, 3, {0, 3}).gpus, (Gpus{4, 5, 6}));
  EXPECT_EQ(sorted(placed(machine, Policy::topo_aware, 5, {0, 3})), (Gpus{1, 2, 4, 5, 6}));

  const std::string no_affinities = replaced(replaced(cube_mesh(), "\t0-7\t0", ""), "\t8-15\t1", "");
  EXPECT_EQ(placed(machine_in(no_affinities), Policy::topo_aware, 3, {0, 3}).gpus, (Gpus{4, 5, 6}));
  const Topology switched = machine_in("GPU0 GPU1 GPU2\nGPU0 X PHB PHB\nGPU1 PHB X PIX\nGPU2 PHB PIX X");
  EXPECT_EQ(placed(switched, Policy::topo_aware, 2).gpus, (Gpus{1, 2}));
}

TEST(Policies, InsensitiveAndSingleGpuJobsLeaveTheBestLinks) {
  const Topology machine = machine_in(smi_table(4, [](int a, int b) { return a == 0 && b == 1 ? 2 : 0; }));
  EXPECT_EQ(placed(machine, Policy::preserve, 2).gpus, (Gpus{0, 1}));
  EXPECT_EQ(placed(machine, Policy::preserve, 2, {}, false).gpus, (Gpus{2, 3}));
  EXPECT_EQ(placed(machine, Policy::preserve, 1).gpus, Gpus{2});
  EXPECT_THROW(placed(machine, Policy::greedy, 4, {1}), InputError);
}

/// The highest of `key` over every embedding.
template <class Key>
auto best_of_all(const Topology& machine, int pes, Key key) {
  Gpus order(machine.size());
  std::iota(order.begin(), order.end(), 0);
  auto best = key(std::span(order).first(pes));
  do {
    best = std::max(best, key(std::span(order).first(pes)));
    std::reverse(order.begin() + pes, order.end());
  } while (std::next_permutation(order.begin(), order.end()));
  return best;
}

Topology random_machine(int gpus, std::mt19937& random) {
  std::vector<int> links(static_cast<std::size_t>(gpus) * gpus);
  for (int& count : links) count = random() % 2 == 0 ? 0 : 1 + static_cast<int>(random() % 2);
  return machine_in(smi_table(gpus, [&](int a, int b) { return links[a * gpus + b]; }));
}

TEST(Search, AgreesWithTryingEveryEmbedding) {
  std::mt19937 random(3);
  for (int round = 0; round < 48; ++round) {
    const Topology machine = random_machine(8, random);
    const int pes = 1 + round % 8;
    const auto shape = static_cast<Shape>(round % 3);
    const Pattern pattern = Pattern::of(shape, pes);
    SCOPED_TRACE(text(name_of(shape), " of ", pes, " on\n", outline(machine)));
    const auto aggregate = [&](Embedding gpus) { return aggregate_bandwidth(machine, pattern, gpus); };
    const auto preserving = [&](Embedding gpus) {
      return std::pair(preserved_bandwidth(machine, first_gpus(8) & ~set_of(gpus)), aggregate(gpus));
    };
    const Placement greedy = placed(machine, Policy::greedy, pes, {}, true, shape);
    EXPECT_EQ(std::ssize(sorted(greedy)), pes);
    EXPECT_EQ(greedy.aggregate, best_of_all(machine, pes, aggregate));
    EXPECT_EQ(preserving(placed(machine, Policy::preserve, pes, {}, false, shape).gpus),
              best_of_all(machine, pes, preserving));
    if (const Placement sensitive = placed(machine, Policy::preserve, pes, {}, true, shape);
        sensitive.by_regression) {
      EXPECT_EQ(sensitive.predicted, best_of_all(machine, pes, [&](Embedding gpus) {
                  return regression(machine, pattern, gpus);
                }));
    }
  }
}

/// Links of NV2 in just the pattern's shape, on GPUs in a random order, among others of NV1.
Topology machine_hiding(const Pattern& pattern, int gpus, std::mt19937& random) {
  Gpus order(gpus);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), random);
  Topology machine =
      machine_in(smi_table(gpus, [](int a, int b) { return (a * b + a + b) % 3 == 0 ? 1 : 0; }));
  for (const Pattern::Edge& edge : pattern.edges)
    machine.gpus[order[edge.a]].to_gpu[order[edge.b]].nvlinks =
        machine.gpus[order[edge.b]].to_gpu[order[edge.a]].nvlinks = 2;
  return machine;
}

TEST(Search, FindsAHiddenPatternAndSaysWhetherThatIsProven) {
  std::mt19937 random(4);
  std::vector<std::vector<double>> bytes(12, std::vector<double>(12));
  for (int pe = 0; pe < 12; ++pe) bytes[pe][(pe + 1) % 12] = bytes[pe][(pe + 4) % 12] = 1e9;
  for (const auto& [pattern, gpus, proven] : {std::tuple(Pattern::of(Shape::ring, 12), 16, true),
                                              std::tuple(Pattern::of(Shape::tree, 12), 16, true),
                                              std::tuple(Pattern::of(Shape::all_to_all, 12), 16, true),
                                              std::tuple(Pattern::of_traffic(bytes), 16, false),
                                              std::tuple(Pattern::of(Shape::ring, 20), 32, false),
                                              std::tuple(Pattern::of(Shape::all_to_all, 16), 64, false)}) {
    const Placement placement =
        place(machine_hiding(pattern, gpus, random), first_gpus(gpus), {pattern}, Policy::greedy);
    EXPECT_EQ(placement.aggregate, 50 * pattern.edges.size()) << name_of(pattern.shape) << " on " << gpus;
    EXPECT_EQ(placement.optimal, proven);
  }
}

}  // namespace
}  // namespace scree::detail::topo
