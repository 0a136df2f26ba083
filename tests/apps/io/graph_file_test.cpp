#include <random>

#include "tests/apps/io/graph_reader.hpp"

namespace scree::test {
namespace {

const std::string kBanner = "%%MatrixMarket matrix coordinate ";

TEST_F(IoGraph, EachFormatIsKnownByItsContentHoweverItIsSaved) {
  for (const auto& [name, text, expected] : std::vector<GraphCase>{
           {"g.gr", kBanner + "real general\n% note\n5 5 2\n1 2 .5\n2 3 0\n", "mtx 5: 1>2*0.5 2>3*0"},
           {"g.mtx", "c note\np sp 5 2\na 1 2 7\nc more\na 2 3 4\n", "dimacs 5: 1>2*7 2>3*4"},
           {"g.txt", "% note\n4 2 1\n2 7\n1 7 4 3\n\n2 3\n", "metis 4: 1-2*7 2-1*7 2-4*3 4-2*3"},
           {"g.graph", "# note\n1\t2\n2\t0\n0\t7\n", "edges 0: 0>7 1>2 2>0"},
           {"g.mtx", "from,to,weight\n1,2,0.5\n2,3,2\n", "edges 0: 1>2*0.5 2>3*2"}}) {
    for (const std::string& saved : as_saved(text)) EXPECT_EQ(read(name, saved), expected) << text;
  }
}

TEST_F(IoGraph, PlainLinesReadAsTheyDoWithABlankAtTheirEnd) {
  // The blank keeps a line from the readers' short way.
  std::mt19937 random(1);
  const auto digits = [&](std::size_t most) {
    std::string number(1 + random() % most, ' ');
    for (char& digit : number) digit = static_cast<char>('0' + random() % 10);
    return number;
  };
  const char* const endings[] = {"", "", "", "", ".0", ".250", ",5", "e2", "e400", ":", "/", "\xb5"};
  for (int turn = 0; turn < 240; ++turn) {
    const std::string starts[] = {"", kBanner + "real general\n999 999 3\n",
                                  kBanner + "pattern general\n999 999 3\n", "p sp 999 3\n"};
    const char separator = turn % 4 == 0 ? " \t,;"[random() % 4] : ' ';
    const std::size_t most = turn % 4 == 0 ? 1 + random() % 21 : 3;
    std::string lines;
    for (int k = 0; k < 3; ++k) {
      lines += (turn % 4 == 3 ? "a " : "") + digits(most) + separator + digits(most);
      if (random() % 8 != 0) lines += separator + digits(12);
      lines += std::string(k == 2 ? endings[random() % std::size(endings)] : "") + "\n";
    }
    const auto outcome = [&](const std::string& text) {
      return replaced(read("g", starts[turn % 4] + text, turn % 4 == 0 ? "edges" : ""), " \"", "\"");
    };
    EXPECT_EQ(outcome(lines), outcome(replaced(lines, "\n", " \n"))) << lines;
  }
}

TEST_F(IoGraph, TheExtensionOrAnOptionSettlesWhatTheContentLeavesOpen) {
  const std::string triangle = "3 3\n2 3\n1 3\n1 2\n", as_metis = "metis 3: 1-2 1-3 2-1 2-3 3-1 3-2";
  EXPECT_EQ(read("g.txt", triangle), "edges 0: 1>2 1>3 2>3 3>3");
  EXPECT_EQ(read("g.GRAPH.gz", gzipped(triangle)), as_metis);
  EXPECT_EQ(read("g.txt", triangle, "metis"), as_metis);
  EXPECT_EQ(read("g.graph", triangle, "csv"), "edges 0: 1>2 1>3 2>3 3>3");
  EXPECT_EQ(read("g.txt", "1 2 3\n4\n", "adjacency"), "adjacency 2: 1>2 1>3");
}

TEST_F(IoGraph, TablesReadAlikeAsPeopleWriteThem) {
  for (const std::string text :
       {"1 2 0.5\n2 3 1.25\n", "% asym weighted\n% 2 3 3\n1 2 .5 1700000000\n\n 2\t3  +125e-2 x \n",
        "1\t\t2\t\t0.5\n2\t\t3\t\t1.25\n", "1\t2\t0,5\n2 3 1,25\n",
        "Roads of 2024\n\nSource;Target;Weight\n1;2;0,5\n;;\n2;3;1,250\n;;\n",
        "Roads from here to there\n1 2 0.5 # first\n2 3 1.25\n",
        "sep=,\nExported,2024-01-01\nRows,2\na,b,c\nid,id,km\n1, 2, 0.5,\n2, 3, 1.25,\n",
        "\"a\",\"b\",\"c\"\n\"1\",\"2\",\"0,5\"\n\"2\",\"3\",\"1,25\"\n",
        "Length (km)|TARGET|Source ID\n0.5|2|1\n1.25|3|2\n", ",a,b,c\n0,1,2,0.5\n1,2,3,1.25\n",
        "Source,Target,Type,Label,Weight\n1,2,Directed,\"a, \"\"b\"\"\n4,5\",0.5\n2,3,Directed,,1.25\n",
        "src,dst,km,cost\n1,2,0.5,9\n2,3,1.25,9\n", "1.000000000000000000e+00 2.0 5.0D-01\n2e0 3. 1.25\n",
        "1 2 {'weight': 0.5}\n2 3 {'name': 'x', 'weight': 1.25}\n"}) {
    EXPECT_EQ(read("g", text), "edges 0: 1>2*0.5 2>3*1.25") << text;
  }
  expect({{"g", "0 18446744073709551615\n9007199254740993 0 2\n",
           "edges 0: 0>18446744073709551615 9007199254740993>0*2"},
          {"g", "a,b,kind\n1,2,road\n2,3,rail\n", "edges 0: 1>2 2>3"},
          {"g", "1,2,\n2,3,4\n", "edges 0: 1>2 2>3*4"},
          {"g", "1 2 {}\n2 3 # note\n", "edges 0: 1>2 2>3"}});
}

TEST_F(IoGraph, ABadEdgeIsNeverTakenForATitle) {
  expect_refused({{"g", "1 x\n2 3\n", ":1: a vertex here is a word"},
                  {"g", "x 1\n2 3\n", ":1: a vertex here is a word"},
                  {"g", "1 x\n\n2 3\n", ":1: a vertex here is a word"},
                  {"g", "1,\"2\"x\n2,3\n", ":1: a quote is not closed"},
                  {"g", "7\n2 3\n", ":1: expected two vertices"},
                  {"g", "a,b\n1x,2\n2,3\n", ":2: a vertex here is a word"},
                  {"g", "a,b\n,2\n2,3\n", ":2: a vertex is \"\""},
                  {"g", "a,b\n1,2\n#N/A,3\n", ":3: a vertex is \"#N/A\""}});
}

TEST_F(IoGraph, EdgeListsRefuseWhatTheyCannotReadExactly) {
  expect_refused({{"g", "", ": the file is empty"},
                  {"g", "# note\na,b\n", ":2: the file ends with no edges"},
                  {"g", "1 2\n3", ":2: expected two vertices"},
                  {"g", "1 2\n-3 4\n", ":2: a vertex is \"-3\""},
                  {"g", "1 2\n3.5 4\n", ":2: a vertex is \"3.5\""},
                  {"g", "1 2\n1.23457E+15 4\n", ":2: a vertex is"},
                  {"g", "1 2\n18446744073709551616 4\n", ":2: a vertex is"},
                  {"g", "1\t2\t3\n1\t\t3\n", ":2: a vertex is \"\""},
                  {"g", "1 2 nan\n", ":1: the weight is \"nan\""},
                  {"g", "1 2 3\n1 2 1e999\n", ":2: the weight is \"1e999\""},
                  {"g", "1 2 1e300\n", ":1: the weight 1e300 is above"},
                  {"g", "1 2 3\n1 2 -1\n", ":2: the weight -1 is negative"},
                  {"g", "1\t2\t1,234\n", ":1: the weight is \"1,234\", which may have decimals or thousands"},
                  {"g", "1;2;0,5\n1;2;1.234\n", ":2: the weight is \"1.234\", which may"},
                  {"g", "a,b,c\n1,2,0,5\n", ":2: one field more than the header has"},
                  {"g", "a,b,km\n1,2,NA\n2,3,4\n", ":2: the weight is \"NA\""},
                  {"g", "1,2\n2,3,4,\"open\n3,4\n", ":2: a quote is not closed"}});
  lengths = false;
  EXPECT_EQ(read("g", "1 2 -1\n"), "edges 0: 1>2*-1");
}

TEST_F(IoGraph, MatrixMarket) {
  expect({{"g", " %%matrixmarket MATRIX Coordinate Pattern Symmetric\n\n 3 3 2\n\n1 1\n3 1 9 \n\n",
           "mtx 3: 1-1 3-1"},
          {"g", "A title\n%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 0,5\n", "mtx 2: 1>2*0.5"},
          {"g", kBanner + "integer general\n7 7 0\n", "mtx 7:"}});
  expect_refused(
      {{"g", kBanner + "pattern general\n4 4 3\n1 2\n", ":2: 3 entries declared, 1 found"},
       {"g", kBanner + "pattern general\n4 4 1\n1 2\n2 3\n", ":2: 1 entries declared, 2 found"},
       {"g", kBanner + "pattern general\n4 4 1\n0 2\n", ":3: vertex 0, but Matrix Market counts from 1"},
       {"g", kBanner + "pattern general\n4 4 1\n1 5\n", ":3: vertex 5, but the header declares 4"},
       {"g", kBanner + "real general\n4 4 1\n1 2\n", ":3: expected \"ROW COLUMN VALUE\""},
       {"g", kBanner + "real general\n4 5 0\n", ":2: the matrix is 4 by 5"},
       {"g", kBanner + "real general\n", ":1: the file ends with no line of sizes"},
       {"g", kBanner + "real upper\n", ":1: the banner says \"upper\""},
       {"g", kBanner + "complex general\n", ":1: the weights are complex"},
       {"g", kBanner + "real skew-symmetric\n2 2 1\n2 1 3\n", ":3: the matrix is skew-symmetric"},
       {"g", "%%MatrixMarket matrix array real general\n", ":1: the banner says \"array\""},
       {"g.mtx", "3 3 1\n1 2 1\n", ":1: the %%MatrixMarket banner is missing"}});
}

TEST_F(IoGraph, AHeadersWordAloneIsNotEnough) {
  expect_refused(
      {{"g", kBanner + "pattern general\n5000000000 5000000000 1\n1 2\n",
        ":2: 5000000000 vertices declared, but"},
       {"g", kBanner + "pattern general\n4000000000 4000000000 1\n1 2\n",
        ":2: 4000000000 vertices declared for 1"},
       {"g", kBanner + "pattern general\n2 2 99999999999999\n1 2\n", ":2: 99999999999999 entries declared"},
       {"g", "p sp 900000000 1\na 1 2 1\n", ":1: 900000000 vertices declared for 1"},
       {"g.graph", "900000000 1\n2\n1\n", ":1: 900000000 vertices declared, 2 found"}});
}

TEST_F(IoGraph, Dimacs) {
  expect({{"g", "p sp 2 1\na 1 2 0,5\n", "dimacs 2: 1>2*0.5"},
          {"g", "c no sizes\na 0 70 2\na 70 9 3\n", "dimacs 0: 0>70*2 70>9*3"},
          {"g", "A title\n\nC 1 2 3\nP EDGE 3 1\n\nE 1 2\n", "dimacs 3: 1-2"}});
  expect_refused({{"g", "p sp 3 2\na 1 2 1\n", ":1: 2 arcs declared, 1 found"},
                  {"g", "p sp 3 1\na 0 2 1\n", ":2: vertex 0, but DIMACS counts from 1"},
                  {"g", "p sp 3 1\nx 1 2 1\n", ":2: expected \"a FROM TO WEIGHT\""},
                  {"g", "a 1 2 1\np sp 3 1\n", ":2: there may be one \"p\" line"},
                  {"g.gr", "a 1 x 1\na 1 2 1\n", ":1: a vertex is \"x\""}});
}

TEST_F(IoGraph, DimacsEdgesAreUndirectedAndEachProblemHasItsOwnLines) {
  expect({{"g", "c width\np tw 4 2\n1 2\nc more\n2 3\n", "dimacs 4: 1-2 2-3"},
          {"g", "p col 3 4\nn 1 7\ne 2 1\ne 3 2\n", "dimacs 3: 2-1 3-2"},
          {"g", "p max 3 1\nn 1 s\nn 3 t\na 1 2 5\n", "dimacs 3: 1>2*5"},
          {"g", "p min 3 1\na 1 2 0 9 5\n", "dimacs 3: 1>2*5"}});
}

TEST_F(IoGraph, MatrixMarketSizesMayStandInTheLastComment) {
  expect({{"g", kBanner + "pattern symmetric\n%4 4 2\n2 1\n3 2\n", "mtx 4: 2-1 3-2"},
          {"g", kBanner + "integer general\n% 3 3 2\n1 1 4\n1 3 2\n", "mtx 3: 1>1*4 1>3*2"},
          {"g", kBanner + "integer general\n% 9 9 9\n3 3 1\n1 3 2\n", "mtx 3: 1>3*2"}});
}

TEST_F(IoGraph, Metis) {
  expect({{"g.graph", "4 1\n\n3\n% note\n2\n\n\n\n", "metis 4: 2-3 3-2"},
          {"g.graph", "3 1\n2\n1\n", "metis 3: 1-2 2-1"},
          {"g.graph", "A title\n\n2 1\n\n2\n\n1\n", "metis 2: 1-2 2-1"},
          {"g.graph", "2 2\n1 2\n1\n", "metis 2: 1-1 1-2 2-1"},
          {"g.graph", "3 1 011 2\n8 9 2 5\n8 9 1 5\n8 9\n", "metis 3: 1-2*5 2-1*5"},
          {"g.graph", "2 1 100\n8 2\n8 1\n", "metis 2: 1-2 2-1"}});
  expect_refused({{"g.graph", "5 5\n2 5\n1 3\n", ":1: 5 vertices declared, 2 found"},
                  {"g.graph", "3 3\n2 3\n1 3\n", ":1: 3 edges declared"},
                  {"g.graph", "3 3\n2 3\n1 9\n1 2\n", ":3: vertex 9, but the header declares 3"},
                  {"g.graph", "2 1\n2\n1\n1\n", ":4: a line for vertex 3"},
                  {"g.graph", "2 1\n1\n0\n", ":3: vertex 0, but METIS counts from 1"},
                  {"g.graph", "3 1\n2\n3\n\n", ":1: METIS lists each edge from both ends"},
                  {"g.graph", "2 1 1\n2 5\n1\n", ":3: by the header, a line has"},
                  {"g.graph", "2 1 7\n2\n1\n", ":1: expected the METIS header"}});
}

TEST_F(IoGraph, ATruncatedMetisFileDoesNotPassForAnEdgeList) {
  std::string ring = "20 20\n20 2\n";
  for (int v = 2; v < 15; ++v) ring += app::text(v - 1, ' ', v + 1, '\n');
  EXPECT_EQ(read("g.txt", ring), "g.txt:1: 20 vertices declared, 14 found");
}

TEST_F(IoGraph, GraphalyticsTakesItsVerticesFromTheFileBesideIt) {
  EXPECT_EQ(read("g.e", "5 7 0.5\n"), "edges 0: 5>7*0.5");
  EXPECT_TRUE(begins(read("g.e", "5 7\n", "graphalytics"), "g.e: Graphalytics needs NAME.e with NAME.v"));
  save("g.v.gz", gzipped("7\n5\n900\n5\n"));
  EXPECT_EQ(read("g.e", "5 7 0.5\n"), "graphalytics 3: 5>7*0.5");
  EXPECT_EQ(read("g.v", "5\n7\n"), "graphalytics 2: 5>7*0.5");
  EXPECT_EQ(read("g.e", ""), "graphalytics 2:");
  save("g.properties", "# directed = true\ngraph.g.directed = false\n");
  EXPECT_EQ(read("g.e", "5 7\n"), "graphalytics 2: 5-7");
  EXPECT_TRUE(begins(read("g.e", "5 7\n7 5\n7 6\n"), "g.e:3: vertex 6 is not in"));
}

}  // namespace
}  // namespace scree::test
