// Damaged files are read or refused by name, and never crash a reader. --gtest_repeat with --gtest_shuffle
// tries other seeds.
#include <cmath>
#include <random>

#include "io/graph_file.hpp"
#include "io/point_file.hpp"
#include "io/sequence_file.hpp"
#include "tests/apps/io/reader.hpp"

namespace scree::test {
namespace {

class IoFuzz : public ReaderTest {
 protected:
  /// `read(path)` checks what it has read.
  void fuzz(const std::string& name, const std::string& sample,
            const std::function<void(const std::string&)>& read) {
    constexpr int kRuns = 300;
    int accepted = 0;
    for (int run = 0; run < kRuns; ++run) {
      std::string text = damaged(sample);
      if (run % 8 == 0) text = as_saved(app::text(text, '\n'))[below(8)];
      if (run % 16 == 0) text = damaged(text);
      SCOPED_TRACE(testing::PrintToString(text));
      const std::string outcome = outcome_of([&] { return read(save(name, text)), ""; });
      EXPECT_TRUE(outcome.empty() || outcome.starts_with(app::text(name, ':'))) << outcome;
      EXPECT_EQ(outcome.find('\n'), std::string::npos) << outcome;
      accepted += outcome.empty() ? 1 : 0;
    }
    EXPECT_GT(accepted, 0) << name;
    EXPECT_LT(accepted, kRuns) << name;
  }

  std::size_t below(std::size_t end) { return random_() % end; }

  io::ReadOptions reading() {
    io::ReadOptions options;
    options.piece_bytes = 1 + below(80);
    options.warn = [](const std::string& finding) {
      EXPECT_EQ(finding.find('\n'), std::string::npos) << finding;
    };
    return options;
  }

  /// Most runs have no option.
  io::TableOptions table() {
    io::TableOptions options;
    if (below(12) == 0) options.columns = {below(2) == 0 ? "1" : "from", "2"};
    if (below(8) == 0) options.header = below(2) == 0;
    if (below(12) == 0) options.comments = below(2) == 0;
    if (below(12) == 0) options.separator = " ,;\t"[below(4)];
    options.names = below(12) == 0;
    return options;
  }

 private:
  std::string damaged(std::string text) {
    const char* const words[] = {
        "\n",      "\r", " ",  "\t",  ",", ";", "\"", "%", "#",  "-",          ".",
        "0",       "1",  "e9", "nan", "@", ">", "+",  "{", "p ", "4294967296", "18446744073709551615",
        "\xff\xfe"};
    for (std::size_t edits = 1 + below(3); edits > 0; --edits) {
      const std::size_t at = below(text.size() + 1);
      switch (below(6)) {
        case 0: text.resize(at); break;
        case 1: text.erase(at, 1 + below(8)); break;
        case 2: text.replace(at, 1, 1, static_cast<char>(below(256))); break;
        case 3: text.insert(at, text.substr(below(text.size() + 1), below(20))); break;
        default: text.replace(at, below(2), words[below(std::size(words))]);
      }
    }
    return text;
  }

  std::mt19937 random_{
      GTEST_FLAG_GET(shuffle) ? static_cast<unsigned>(testing::UnitTest::GetInstance()->random_seed()) : 1};
};

TEST_F(IoFuzz, Graphs) {
  save("g.v", "1\n2\n3\n");
  const std::vector<std::string> formats = io::graph_formats();
  for (const auto& [name, sample] : std::vector<std::pair<std::string, std::string>>{
           {"g.mtx",
            "%%MatrixMarket matrix coordinate real symmetric\n% note\n3 3 3\n1 1 2\n2 1 .5\n3 2 1e0\n"},
           {"g.gr", "c note\np sp 3 2\na 1 2 5\na 2 3 4\n"},
           {"g.graph", "% note\n3 2 011\n4 2 7\n4 1 7 3 1\n4 2 1\n"},
           {"g.csv", "Title\n\nSource;Target;Name;Weight\n1;2;\"a\nb\";0,5\n2;3;c;1,25\n;;\n"},
           {"g.txt", "# note\n1\t2\n2\t3 {'weight': 2}\n3\t1\n"},
           {"g.csv",
            "from,to,Type,length\nAda,\"Bo \"\"B\"\"\",Undirected,2\n#tag,Ada,Directed,3\n7,Ada,,\n"},
           {"g.txt", "\"u\" \"v\"\n\"1\" 11 12\n\"2\" 12 13\n\"3\" 13 14\n"},
           {"g.txt", "3 2\na b {'length': np.float64(2)}\nb c {\"length\": 3}\n"},
           {"g.csv", ",0,1,2\n0,0,1,1\n1,2,5,1\n2,1,1,7\n"},
           {"g.gr", "p tw 3 2\n1 2\n2 3\n"},
           {"g.mtx", "%%MatrixMarket matrix coordinate pattern general\n%3 3 2\n1 2\n2 3\n"},
           {"g.adj", "a: b c\nb\nc a\n"},
           {"g.adj", "1 2 3\n2\n3 1\n"},
           {"g.e", "1 2 0.5\n2 3 0.25\n"}}) {
    fuzz(name, sample, [&](const std::string& path) {
      const std::string format = below(8) == 0 ? formats[below(formats.size())] : "";
      io::GraphFileOptions options;
      options.format = format;
      options.weights_are_lengths = true;
      options.reading = reading();
      options.table = table();
      const io::GraphFile file = io::read_graph(rt, path, options);
      const std::uint64_t count = file.vertices.count;
      for (std::size_t i = 0; i < file.edges.size(); ++i) {
        const io::Edge edge = file.edges[i];
        EXPECT_TRUE(std::isfinite(edge.weight) && edge.weight >= 0);
        EXPECT_TRUE(count == 0 ||
                    std::max(edge.from - file.vertices.first, edge.to - file.vertices.first) < count);
      }
    });
  }
}

TEST_F(IoFuzz, Points) {
  for (const std::string sample :
       {"Title\nx,y,kind\n1.5,2,\"a\nb\"\nNA,4,c\n5,6e1,d\n", "1,5;2\n3;4\n", "1 2\n",
        ",0,1\n0,1.5,2\n1,3,4\n", "# id x\n1 2\n2 3\n3 5\n", "x\ty\n#a\t1\t2\nb\t3\t4\n"}) {
    fuzz("p.csv", sample, [&](const std::string& path) {
      const io::Points points = io::read_points(rt, path, {table(), reading()}).points;
      EXPECT_GT(points.coordinates.size(), 0U);
      EXPECT_EQ(points.coordinates.size(), points.rows.size() * points.dimensions);
      for (const double coordinate : points.coordinates) EXPECT_TRUE(std::isfinite(coordinate));
    });
  }
}

TEST_F(IoFuzz, Sequences) {
  for (const std::string sample : {">a\nACGTN\nacg\n>b\nGG\n", "@a\nACGT\n+\nII@I\n@b\nGG\n+b\n@I\n"}) {
    fuzz("s.fa", sample, [&](const std::string& path) {
      io::SequenceFile file(path);
      std::vector<io::Base> bases;
      for (bool more = true; more;) more = file.read(bases);
      EXPECT_EQ(bases.size(), file.letters() + file.sequences());
      for (const io::Base base : bases) EXPECT_LE(base, io::kNoBase);
    });
  }
}

}  // namespace
}  // namespace scree::test
