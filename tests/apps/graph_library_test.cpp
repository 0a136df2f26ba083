// scree::graph, as a user's program calls it. These run on every PE of a job.
#include <map>
#include <random>

#include <scree/graph.hpp>

#include "tests/apps/io/reader.hpp"

namespace scree::test {
namespace {

class IoGraphLibrary : public ReaderTest {
 protected:
  using Weights = std::map<std::pair<std::uint64_t, std::uint64_t>, double>;

  /// Collective. Returns all arcs by the ids of their ends, and checks the order of the vertices and the
  /// rows.
  Weights arcs_of(const graph::Graph& built) {
    std::vector<std::uint64_t> ids = rt.all_gather(built.ids.gather(0));
    EXPECT_EQ(std::adjacent_find(ids.begin(), ids.end(), std::greater_equal<>()), ids.end());
    const auto offsets = built.offsets.to_host();
    const auto targets = built.targets.to_host();
    const auto weights = built.weights.to_host();
    std::vector<graph::Edge> own;
    for (std::size_t j = 0; j < built.local_vertices(); ++j) {
      for (std::size_t arc = offsets[j]; arc < offsets[j + 1]; ++arc) {
        EXPECT_TRUE(arc == offsets[j] || targets[arc - 1] < targets[arc]);
        own.push_back(
            {ids[built.ref().vertex(j)], ids.at(targets[arc]), weights.empty() ? -1 : weights[arc]});
      }
    }
    Weights all;
    for (const graph::Edge& edge : rt.all_gather(own)) all[{edge.from, edge.to}] = edge.weight;
    EXPECT_EQ(built.arcs, all.size());
    return all;
  }

  graph::Graph from_first_pe(const std::vector<graph::Edge>& edges, const graph::Options& options = {}) {
    return graph::from_edges(rt, std::span(edges).first(rt.pe() == 0 ? edges.size() : 0), options);
  }
};

TEST_F(IoGraphLibrary, RandomEdgesBecomeSortedRowsWithTheirLeastWeights) {
  // Ids that fill a range, that have gaps and that are far apart are each numbered in a way of their own.
  // Long rows are sorted in another way than short ones.
  std::mt19937_64 random(1);
  for (const std::uint64_t stride : {std::uint64_t{1}, std::uint64_t{3}, std::uint64_t{1} << 50}) {
    for (const auto& [vertices, count] : {std::pair(1, 3), std::pair(40, 1500), std::pair(2500, 3000)}) {
      const Layout layouts[] = {Layout::block(), Layout::cyclic(), Layout::interleaved(7)};
      const graph::Options options{layouts[random() % 3], random() % 2 == 0, random() % 3 != 0,
                                   random() % 2 == 0};
      const std::uint64_t least = random() % 2 == 0 ? 0 : UINT64_MAX - stride * (vertices - 1);
      std::vector<graph::Edge> own;
      Weights expected;
      for (int k = 0; k < count; ++k) {
        const graph::Edge edge{least + stride * (random() % vertices), least + stride * (random() % vertices),
                               static_cast<double>(random() % 100) - 20};
        if (static_cast<int>(random() % rt.n_pes()) == rt.pe()) own.push_back(edge);
        for (const bool back : {false, true}) {
          if (!options.undirected && back != options.reversed) continue;
          const double weight = options.weights ? edge.weight : -1;
          double& kept =
              expected
                  .try_emplace(back ? std::pair(edge.to, edge.from) : std::pair(edge.from, edge.to), weight)
                  .first->second;
          kept = std::min(kept, weight);
        }
      }
      EXPECT_EQ(arcs_of(graph::from_edges(rt, own, options)), expected) << stride << ' ' << vertices;
    }
  }
}

TEST_F(IoGraphLibrary, ASimpleGraphHasNoLoopsAndCanCountItsArcs) {
  const std::vector<graph::Edge> edges = {{1, 2, 9}, {2, 1, 9}, {2, 3, 9}, {2, 3, 9}, {3, 3, 9}};
  graph::Graph counted = from_first_pe(edges),
               undirected = from_first_pe(edges, {.undirected = true, .weights = true});
  graph::make_simple(rt, counted, true);
  graph::make_simple(rt, undirected, true);
  EXPECT_EQ(arcs_of(counted), (Weights{{{1, 2}, 2}, {{2, 1}, 2}, {{2, 3}, 1}, {{3, 2}, 1}}));
  EXPECT_EQ(arcs_of(undirected), (Weights{{{1, 2}, -1}, {{2, 1}, -1}, {{2, 3}, -1}, {{3, 2}, -1}}));
  EXPECT_TRUE(counted.undirected);
}

TEST_F(IoGraphLibrary, EachArcFindsTheValueOfItsTargetInASlot) {
  std::vector<graph::Edge> edges;
  for (std::uint64_t k = 0; k < 300; ++k) edges.push_back({5 * (k % 70), 5 * (k * k % 97)});
  for (const Layout layout :
       {Layout::block(), Layout::cyclic(), Layout::interleaved(8), Layout::interleaved(60)}) {
    const graph::Graph built = from_first_pe(edges, {layout});
    const std::vector<std::uint64_t> ids = rt.all_gather(built.ids.gather(0));
    const graph::Neighbours near(rt, built.ref());
    auto copy = rt.buffer<std::uint64_t>(near.size()), shared = rt.buffer<std::uint64_t>(near.size());
    auto within = near.array_within(shared);
    within.local_from_host(built.ids.local_to_host());
    near.fetch(copy, built.ids);
    near.fetch(shared, within);
    EXPECT_EQ(copy.to_host(), shared.to_host());
    for (std::size_t arc = 0; arc < built.targets.size(); ++arc)
      EXPECT_EQ(copy.data()[near.slots()[arc]], ids[built.targets.data()[arc]]);

    auto wrong = rt.buffer<std::uint64_t>(near.size() + 1);
    EXPECT_THROW(near.fetch(wrong, built.ids), InputError);
    EXPECT_THROW(near.fetch(copy, rt.array<std::uint64_t>(1000, layout)), InputError);
  }
}

TEST_F(IoGraphLibrary, AGraphMayBeEmpty) {
  graph::Graph empty = from_first_pe({});
  graph::make_simple(rt, empty);
  EXPECT_EQ(empty.vertices(), 0U);
  EXPECT_EQ(graph::find(rt, empty, 0), std::nullopt);
}

TEST_F(IoGraphLibrary, AFileIsLoadedAndValuesAreWrittenByItsIds) {
  const graph::Graph loaded = graph::load(rt, save("g.csv", "from,to,weight\n30,10,-2\n10,20,0.5\n"),
                                          {.layout = Layout::cyclic(), .weights = true});
  EXPECT_EQ(arcs_of(loaded), (Weights{{{10, 20}, 0.5}, {{30, 10}, -2}}));
  EXPECT_EQ(graph::find(rt, loaded, 30), 2U);
  EXPECT_EQ(graph::find(rt, loaded, 15), std::nullopt);
  const std::string out = save("out", "old");
  graph::write(rt, loaded, loaded.ids.local_to_host(), out);
  EXPECT_EQ(contents_of(out), "10 10\n20 20\n30 30\n");
}

TEST_F(IoGraphLibrary, AllPesThrowForBadInputAndTheJobGoesOn) {
  const std::string good = save("good", "1 2\n");
  EXPECT_TRUE(begins(outcome_of([&] { return graph::load(rt, save("bad", "1 2\n2 x\n")), ""; }), "bad:2: "));
  EXPECT_THROW(graph::load(rt, good, {.format = "gml"}), SharedInputError);
  const graph::Graph loaded = graph::load(rt, good);
  EXPECT_THROW(graph::write(rt, loaded, std::vector<double>(3), good), SharedInputError);
  for (const char* path : {"", "/dev/full", "/dev/null/out"})
    EXPECT_THROW(graph::write(rt, loaded, loaded.ids.local_to_host(), path), SharedInputError) << path;
}

TEST_F(IoGraphLibrary, NamedVerticesAreFoundAskedForAndWritten) {
  graph::Options options;
  options.layout = Layout::cyclic();
  options.columns = {"who", "whom"};
  const graph::Graph built = graph::load(rt, save("g", "when,who,whom\n1,Cy,Ada\n2,Ada,Bo Li\n"), options);
  ASSERT_TRUE(built.named);
  EXPECT_EQ(arcs_of(built), (Weights{{{0, 1}, -1}, {{2, 0}, -1}}));
  EXPECT_EQ(graph::find(rt, built, "Cy"), 2U);
  EXPECT_EQ(graph::find(rt, built, "cy"), std::nullopt);
  EXPECT_EQ(graph::names_of(rt, built, std::vector<graph::Vertex>{2, 1, 2}),
            (std::vector<std::string>{"Cy", "Bo Li", "Cy"}));
  EXPECT_THROW(graph::names_of(rt, built, std::vector<graph::Vertex>{3}), SharedInputError);

  const std::string path = save("out", "");
  graph::write(rt, built, built.ids.local_to_host(), path);
  EXPECT_EQ(contents_of(path), "Ada 0\n\"Bo Li\" 1\nCy 2\n");
}

}  // namespace
}  // namespace scree::test
