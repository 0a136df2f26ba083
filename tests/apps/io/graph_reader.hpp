// For tests of what the graph readers make of a text.
#pragma once

#include <algorithm>

#include "common/exchange.hpp"
#include "io/graph_file.hpp"
#include "tests/apps/io/reader.hpp"

namespace scree::test {

struct GraphCase {
  std::string name, text, expected;
};

class IoGraph : public ReaderTest {
 protected:
  /// "FORMAT DECLARED_VERTICES:", and then " FROM>TO*WEIGHT" for each edge, with - if it is undirected.
  std::string read(const std::string& name, const std::string& text, const std::string& format = "") {
    return outcome_of([&] {
      warnings.clear();
      io::GraphFileOptions options;
      options.format = format;
      options.weights_are_lengths = lengths;
      options.reading.piece_bytes = text.size() < 1000 ? 16 : 1 << 20;
      options.reading.warn = collect_warnings();
      options.keeps_weights = keeps_weights;
      options.table = table;
      file = io::read_graph(rt, save(name, text), options);

      std::vector<io::Edge> edges(file.edges.size());
      for (std::size_t i = 0; i < edges.size(); ++i) edges[i] = file.edges[i];
      edges = rt.all_gather(edges);
      std::sort(edges.begin(), edges.end(), [](const io::Edge& a, const io::Edge& b) {
        return std::tie(a.from, a.to, a.weight) < std::tie(b.from, b.to, b.weight);
      });
      const std::vector<std::string> names = app::all_gather(rt, file.vertices.names);
      const auto spelt = [&](std::uint64_t id) {
        return file.vertices.named ? names.at(id) : std::to_string(id);
      };
      std::string all =
          app::text(file.format, ' ', file.vertices.count + rt.all_gather(file.vertices.listed).size(), ':');
      for (const io::Edge& edge : edges) {
        all += app::text(' ', spelt(edge.from), file.undirected ? '-' : '>', spelt(edge.to));
        if (edge.weight != 1) all += app::text('*', edge.weight);
      }
      return all;
    });
  }

  void expect(const std::vector<GraphCase>& cases) {
    for (const auto& [name, text, expected] : cases) EXPECT_EQ(read(name, text), expected) << text;
  }

  void expect_refused(const std::vector<GraphCase>& cases) {
    for (const auto& [name, text, start] : cases) EXPECT_TRUE(begins(read(name, text), name + start)) << text;
  }

  bool lengths = true, keeps_weights = true;
  io::TableOptions table;
  io::GraphFile file;
};

}  // namespace scree::test
