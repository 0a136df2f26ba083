// What the table reader makes of edge lists: each is read rightly, read with a warning, or refused.
#include <array>

#include "tests/apps/io/graph_reader.hpp"

namespace scree::test {
namespace {

class IoEdgeTable : public IoGraph {
 protected:
  /// Returns the edges alone, or the refusal.
  std::string edges_in(const std::string& text) {
    const std::string all = read("g", text);
    return all.starts_with("g:") ? all : all.substr(all.find(':') + 2);
  }

  void expect_silently(const std::string& edges, const std::vector<std::string>& texts) {
    for (const std::string& text : texts) {
      EXPECT_EQ(edges_in(text), edges) << text;
      EXPECT_TRUE(warned("")) << text;
    }
  }

  /// Each case is a text, its edges and words of the warning.
  void expect_warned(const std::vector<std::array<std::string, 3>>& cases) {
    for (const auto& [text, edges, warning] : cases) {
      EXPECT_EQ(edges_in(text), edges) << text;
      EXPECT_TRUE(warned(warning)) << text;
    }
  }

  void expect_all_refused(const std::string& words, const std::vector<std::string>& texts) {
    for (const std::string& text : texts) {
      const std::string outcome = edges_in(text);
      EXPECT_TRUE(outcome.starts_with("g:") && outcome.find(words) != std::string::npos) << text << outcome;
    }
  }
};

TEST_F(IoEdgeTable, TheHeaderSaysWhichColumnsAreTheVerticesAndTheWeight) {
  expect_silently(
      "11>12*5 12>13*7",
      {"u,v,key,osmid,highway,length\n11,12,0,70,lane,5\n12,13,0,71,road,7\n",
       "edge_id,u,v,Length (m)\n100,11,12,5\n101,12,13,7\n",
       "from,to,capacity,cost\n11,12,100,5\n12,13,100,7\n",
       "source,from,to,distance_km\nmap,11,12,5\nsurvey,12,13,7\n",
       "timestamp,sender,receiver,weight\n900,11,12,5\n901,12,13,7\n",
       "creationDate|Person1Id|Person2Id|weight\n900|11|12|5\n901|12|13|7\n",
       "to_station,from_station,duration\n12,11,5\n13,12,7\n",
       "weight:float,:START_ID,:END_ID,:TYPE\n5,11,12,ROAD\n7,12,13,ROAD\n",
       "~id,~from,~to,weight:Double\ne1,11,12,5\ne2,12,13,7\n", "# id,u,v,length\n0,11,12,5\n1,12,13,7\n",
       "Unnamed: 0,a,b,c\n0,11,12,5\n1,12,13,7\n", ",0,1,2\n0,11,12,5\n1,12,13,7\n",
       "\"V1\" \"V2\" \"V3\"\n\"1\" 11 12 5\n\"4\" 12 13 7\n", "a,b,c\n11,12,5\na,b,c\n12,13,7\n"});
  EXPECT_EQ(file.columns, (std::vector<std::string>{"a", "b", "c"}));
}

TEST_F(IoEdgeTable, ADictionaryHasTheWeightUnderItsKey) {
  expect_silently("11>12*5 12>13*7",
                  {"11 12 {'osmid': 4, 'length': 5, 'name': 'A: b'}\n12 13 {'osmid': 9, 'length': 7}\n",
                   "11 12 {'weight': np.float64(5.0)}\n12 13 {'length': 1, 'weight': '7'}\n",
                   "11,12,{\"weight\": 5, \"name\": \"a b\"}\n12,13,{\"weight\": 7}\n"});
  expect_warned({{"1 2 {'flow': 5}\n", "1>2", "\"flow\" has numbers"}});
  table.columns = {"2", "1", "flow"};
  expect_silently("2>1*5", {"1 2 {'flow': 5}\n"});
  expect_all_refused("none of the 3 columns is \"flow\"", {"1 2 {'weight': 5}\n"});
}

TEST_F(IoEdgeTable, UnclearColumnsAreRefusedUntilTheUserChooses) {
  const std::vector<std::string> texts = {"u,v,key,length,travel_time\n1,2,0,5,9\n",
                                          "u,v,key,lanes\n1,2,0,5\n", "1 2 road 5\n"};
  expect_all_refused("--columns", texts);
  expect_all_refused("--columns", {"id,x,y\n1,11,12\n", "year,exporter,importer\n2020,USA,CAN\n",
                                   "1,2,5 km\n", "ride,start_name,start_no,end_name,end_no\nr,A,1,B,2\n",
                                   "A pp B\nB pp C\n", "a -> b\nb -> c\n"});
  keeps_weights = false;
  expect_silently("1>2", texts);
  keeps_weights = true;
  table.columns = {"1", "2", "4"};
  expect_silently("1>2*5", texts);
  table.columns = {"Importer", "exporter"};
  expect_silently("CAN>USA", {"year,exporter,importer,value\n2020,USA,CAN,5\n"});
}

TEST_F(IoEdgeTable, TheLikelierOfTwoReadingsComesWithAWarning) {
  expect_warned({{"from,to,lanes\n1,2,4\n", "1>2*4", "g:2: \"lanes\" is taken for the weight"},
                 {"from,to,cost,length\n1,2,4,9\n", "1>2*4", "\"length\" fits too"},
                 {"from,to,timestamp\n1,2,1700000000\n", "1>2", "is not taken for the weight"},
                 {"from,to,weight\n1,2,5\n2,3,\n", "1>2*5 2>3",
                  "g:3: there is no weight here; the edges without one, 1 of 2"},
                 {"who,whom,start,end\n1,2,3,4\n", "1>2*3", R"(whether "who" and "whom" are the vertices)"},
                 {"0 7 8\n1 8 9\n2 9 7\n", "0>7*8 1>8*9 2>9*7", "column 1 counts the rows"},
                 {"from to\n1 7 8\n2 8 9\n3 9 7\n", "7>8 8>9 9>7", "one name short"},
                 {"0,1,2\n7,8,.5\n", "0>1*2 7>8*0.5", "g:1: \"0,1,2\" is taken for data"},
                 {"from,to\n00501,7\n", "501>7", "\"00501\" loses its leading zeros"},
                 {"% bip unweighted\n1 1\n", "1>1", "g:1: the graph is bipartite"},
                 {"old mill\nnew dock\n1 2\n", "1>2", "g:2: \"new dock\" is taken for a title"}});
}

TEST_F(IoEdgeTable, ADeclaredDirectionHolds) {
  expect_silently(
      "2-1 3-2",
      {"Source,Target,Type\n2,1,Undirected\n3,2,undirected\n", "from,to,directed\n2,1,False\n3,2,False\n",
       "% sym unweighted\n% 2 3 3\n2 1\n3 2\n", "# Undirected graph: g.txt\n2\t1\n3\t2\n"});
  expect_silently("1>2 2>1 3>2", {"Source,Target,Type\n2,1,Undirected\n3,2,Directed\n"});
  expect_silently("2>1 3>2",
                  {"% asym unweighted\n2 1\n3 2\n", "# Directed graph (not undirected)\n2 1\n3 2\n"});
}

TEST_F(IoEdgeTable, OnlyADeclarationMakesAGraphUndirected) {
  for (const std::string comment : {"# undirected: false", "# undirected=False, weighted=True",
                                    "# directed: true", "# Undirected edges are listed in both directions"})
    expect_silently("2>1", {comment + "\n2 1\n"});
  for (const std::string comment :
       {"# undirected", "# undirected: true", "# directed = no", "# Undirected graph (a: b)"})
    expect_silently("2-1", {comment + "\n2 1\n"});
}

TEST_F(IoEdgeTable, APreambleIsPassedOver) {
  const std::string metadata =
      "<NUMBER OF ZONES> 3\t\t\n<NUMBER OF LINKS> 2\n<ORIGINAL HEADER>~ \tInit node \tTerm node \tCapacity "
      "\tLength \t;\n"
      "<END OF METADATA>\t\t\n\n\n";
  const std::string links = "\t1\t2\t900.5\t5\t6\t;\n\t2\t3\t800.5\t7\t4\t;\n";
  const std::vector<std::string> tntp = {
      metadata + "~\tinit_node\tterm_node\tcapacity\tlength\tfree_flow_time\t;\n" + links,
      metadata + "~ init_node term_node capacity length free_flow_time ;\n" + links,
      metadata + "~ \tInit node \tTerm node \tCapacity \tLength \tFree Flow Time \t;\n" + links};
  expect_silently("1>2*5 2>3*7", tntp);
  expect_silently("1>2*5 2>3*7", {"DL n=5\nformat = edgelist1\ndata:\n1 2 5\n2 3 7\n",
                                  "dl n=3 format=edgelist1 data:\n1 2 5\n2 3 7\n"});
  expect_silently("a>b b>c", {"DL n=3\nformat = edgelist1\nlabels embedded:\ndata:\na b\nb c\n"});
  expect_silently("1>2*5 2>3*7",
                  {metadata + "~ \tTail\tHead\tCapacity (veh/h)\tLength (ft)\tTime\t;\n" + links,
                   metadata + "~ init_node term_node capacity length ;\n1 2 900 5 ;\n2 3 800 7 ;\n"});
  expect_warned({{metadata + "~ Init node Term node Capacity Length ;\n1 2 900 5 ;\n2 3 800 7 ;\n",
                  "1>2*900 2>3*800", "do not match the columns"}});
  table.columns = {"init_node", "term_node", "free_flow_time"};
  expect_silently("1>2*6 2>3*4", tntp);
}

TEST_F(IoEdgeTable, OrdinaryFilesNeedNoWarning) {
  expect_silently("1>2 2>3", {"cited,citing\n1,2\n2,3\n", "% asym positive\n1 2 1 900\n2 3 1 901\n",
                              "pathway_id,from_stop_id,to_stop_id\np1,1,2\np2,2,3\n",
                              "from,to\n1,2\n\ufefffrom,to\n2,3\nfrom,to\n",
                              " from | to\n------+----\n 1 | 2\n 2 | 3\n(2 rows)\n"});
  EXPECT_FALSE(file.vertices.named);
  expect_silently("a>b b>c", {"a\tb\nb\tc\n(2 rows)\n"});
  expect_silently("1-2*5", {"from_stop_id,to_stop_id,is_bidirectional,length\n1,2,1,5\n"});
}

TEST_F(IoEdgeTable, AListInAColumnDoesNotChooseTheSeparator) {
  keeps_weights = false;
  expect_silently("A>B B>C", {"A\tB\t2001,2002\nB\tC\t2001,2002,2003\n", "A,B,11;12\nB,C,13;14;15\n",
                              "from,to,lines\nA,B,x;11;12\nB,C,y;13\n",
                              "SOURCE_SUBREDDIT\tTARGET_SUBREDDIT\tPOST_ID\tPROPERTIES\nA\tB\t1u4\t3.0,0.5,"
                              "7\nB\tC\t1u5\t4.0,0.5,8\n"});
  const std::string years = "A B 2001,2002,2003\nB C 2004,2005,2006\n";
  expect_all_refused("say which with --separator", {years});
  table.separator = io::kBlanks;
  expect_silently("A>B B>C", {years});
  table.separator = ',';
  expect_silently("A B 2001>2002 B C 2004>2005", {years});
}

TEST_F(IoEdgeTable, ColumnsThatMayNotBeTheVerticesGetAWarning) {
  keeps_weights = false;
  expect_warned(
      {{"tf,target,source\na,b,db\nb,c,db\n", "db>b db>c", "though \"tf\" may be"},
       {"txn,payer,payee,amount\n70,1,2,5\n90,2,3,7\n", "70>1 90>2", R"(whether "txn" and "payer")"},
       {"relation,display_relation,x_index,x_id,y_index\nr,s,0,9,1\nr,s,1,8,2\n", "r>s r>s", "--columns"},
       {"employee_id,first_name,manager_id\n1,Ada,\n2,Bo,1\n", "1>Ada 2>Bo", "--columns"},
       {"layerID nodeID nodeID weight\n1 1 2 1\n1 2 3 1\n", "1>1 1>2", "--columns"},
       {"t i j\n20 1 2\n40 2 3\n", "20>1 40>2", "--columns"},
       {"20 1 2\n20 2 3\n40 3 4\n60 4 1\n", "20>1 20>2 40>3 60>4", "2 and 3 share more ids"},
       {"target,weight\n1,5\n2,7\n", "1>5 2>7", R"(whether "target" and "weight")"},
       {"1.000;12\n12;13\n", "1>12 12>13", "if it groups thousands"},
       {"1 Ada\n2 Bo\n#\n1 2\n", "1>2 1>Ada 2>Bo", "as in TGF"}});
  expect_silently("1>2", {"user,item,rating,timestamp\n1,2,5,900\n", "who,whom,p\n1,2,0.5\n",
                          "id,target,source\n0,2,1\n"});
  expect_all_refused("a vertex is \"1.234\"", {"1.234;12\n12;13\n"});
}

TEST_F(IoEdgeTable, WeightsThatAreNotReadGetAWarning) {
  expect_warned({{"from,to,fare\n1,2,$5.00\n", "1>2", R"("fare", with values such as "$5.00")"},
                 {"from,to,weight\n1,2,\n2,3,\n", "1>2 2>3", "\"weight\" is empty"}});
}

TEST_F(IoEdgeTable, ARefusalSaysWhatHelps) {
  expect_all_refused("multiline adjacency",
                     {"a 2\nb {}\nc {}\nb 0\nc 0\n", "1 1\n2 {'weight': 3}\n2 1\n3 {'weight': 4}\n3 0\n"});
  expect_all_refused("remove the brackets", {"(1, 2)\n(2, 3)\n"});
  expect_all_refused("--separator space", {"1\t2\n2\t\t3\n3\t4\n"});
  expect_all_refused(R"(such as "start_name","end_name")",
                     {"ride_id,type,start_name,start_no,end_name,end_no\nr,e,A,1,B,2\n"});
  EXPECT_NE(read("g", "1::7::5::900\n").find("sed s/::/,/g"), std::string::npos);
  table.names = true;
  expect_all_refused("choose with --columns", {"1 -> 2\n2 -> 3\n"});
}

TEST_F(IoEdgeTable, NamesWithSpacesInAnAdjacencyListNeedQuotesOrASeparator) {
  for (const std::string text :
       {"New York,Boston\nBoston,Reno\n", "#a.py\n# GMT Mon\n# \nNew York Boston\nBoston\n"}) {
    read("g.adjlist", text);
    EXPECT_TRUE(warned("each word is taken for a vertex")) << text;
  }
  EXPECT_EQ(read("g.adjlist", "#a.py\n# GMT Mon\n\"New York\" Boston\nBoston\n"),
            "adjacency 2: New York>Boston");
  EXPECT_TRUE(warned(""));
  table.separator = ',';
  EXPECT_EQ(read("g.adjlist", "New York,Boston\n"), "adjacency 2: New York>Boston");
}

TEST_F(IoEdgeTable, AFirstLineOfCountsIsNoEdgeIfItAddsUpAndIsUnlikeTheRest) {
  expect_warned({{"3 2\n1 2 5\n2 3 7\n", "1>2*5 2>3*7", "taken for the numbers of vertices and edges"},
                 {"3 2\nAda Bo\nBo Cy\n", "Ada>Bo Bo>Cy", "taken for the numbers of vertices and edges"},
                 {"3 2\n1 2\n2 3\n", "1>2 2>3 3>2", "g:1: \"3 2\" is taken for an edge"},
                 {"9 7\n1 2 5\n2 3 7\n", "1>2*5 2>3*7 9>7", "g:1: \"9 7\" is taken for an edge"}});
  expect_silently("1>2 2>3 3>1", {"1 2\n2 3\n3 1\n"});
  table.header = true;
  expect_silently("1>2 2>3", {"3 2\n1 2\n2 3\n"});
}

TEST_F(IoEdgeTable, OtherShapesOfAGraphDoNotPassForEdges) {
  expect_all_refused("adjacency matrix", {"0 1 0\n1 0 1\n0 1 0\n", ",a,b,c\na,0,1,0\nb,1,0,1\nc,0,1,0\n",
                                          ",0,1,2\n0,0,1,0\n1,1,0,1\n2,0,1,0\n"});
  expect_all_refused("--format adjacency",
                     {"1 2 3 4\n2 1\n3 1 5\n4 1\n5 3\n", "a b c\nb c\nc a d e\n", "a: b\nb: c\n",
                      "('a', 'b')\n('b', 'c')\n", "New York Boston\nBoston Miami\n"});
  expect_all_refused("a vertex is",
                     {"(1, 2)\n(2, 3)\n", "[1,2]\n[2,3]\n", "1 -> 2\n2 -> 3\n", "1: 2 3\n2: 3\n"});
  expect_warned({{"0 1 1 2 5\n1 0 2 1 3\n", "0>1 1>0*2", "though there are 5 columns"},
                 {"1 2 3\n2 1\n3 1\n", "1>2*3 2>1 3>1", "like those of an adjacency list"}});
  EXPECT_EQ(read("g", "a: b c\nb: c\n", "adjacency"), "adjacency 3: a>b a>c b>c");
}

TEST_F(IoEdgeTable, VerticesMayHaveNames) {
  expect_silently(
      "Ada>Bo Bo>Cy",
      {"source,target\nAda,Bo\nBo,Cy\n", "Ada Bo\nBo Cy\n", "Ada\tBo\nBo\tCy\n",
       "Friends of 2024\n\nname_a;name_b\nAda;Bo\nBo;Cy\n", "#source target\nAda Bo # old\nBo Cy\n",
       "\"\",\"from\",\"to\"\n\"1\",\"Ada\",\"Bo\"\n\"2\",\"Bo\",\"Cy\"\n",
       "\"a\" \"b\"\n\"1\" \"Ada\" \"Bo\"\n\"2\" \"Bo\" \"Cy\"\n",
       "head,relation,tail\nAda,knows,Bo\nBo,knows,Cy\n", "Ada Bo {}\nBo Cy {}\n"});
  expect_silently("a>b*5 b>c*0.5", {"a b 5\nb c 0,5\n", "a,b,km\na,b,5\nb,c,0.5\n", "a;b;5\nb;c;0,5\n",
                                    "a b {'weight': 5, 'x': 1}\nb c {'weight': 0.5, 'x': 1}\n"});
  expect_silently("node1>node2 node2>node3", {"node1,node2\nnode2,node3\n"});
  expect_silently("10.0.0.1>10.0.0.2", {"src_ip,dst_ip\n10.0.0.1,10.0.0.2\n"});
  expect_silently("Gate 1 north>Route 66 Route 66>a \"b\",\nc",
                  {"from,to\nGate 1 north,Route 66\nRoute 66,\"a \"\"b\"\",\nc\"\n"});
  expect_silently("Gate 1 north>Route 66 Route 66>x", {"Gate 1 north,Route 66\nRoute 66,x\n"});
  expect_silently("7>007", {"from:string,to:string\n7,007\n"});
  for (const std::string& saved : as_saved("from,to\nAda,Bo\n")) EXPECT_EQ(edges_in(saved), "Ada>Bo");
}

TEST_F(IoEdgeTable, NamedEdgesAboveNumberedOnesAreNoTitles) {
  expect_silently("9>10 dock>gate gate>yard",
                  {"source,target\ndock,gate\ngate,yard\n9,10\n", "dock gate\ngate yard\n9 10\n",
                   "9,10\ndock,gate\ngate,yard\n"});
  expect_silently("9>10 dock>gate", {"source,target\ndock,gate\n9,10\n"});
}

TEST_F(IoEdgeTable, AFirstRowOfNamesThatMayBeAHeaderNeedsTheUsersWord) {
  expect_all_refused("--header or --no-header", {"Ada,Bo\nCy,Dee\n", "Person,Friend\nCy,Dee\n"});
  expect_warned({{"Ada Bo\nCy Dee\n", "Ada>Bo Cy>Dee", "g:1: \"Ada Bo\" is taken for data"},
                 {"person,friend\nAda,Bo\n", "Ada>Bo", "g:1: \"person,friend\" is taken for a header"},
                 {"User,Item\nu1,i1\n", "u1>i1", "is taken for a header"}});
  table.header = true;
  expect_silently("Cy>Dee", {"Ada,Bo\nCy,Dee\n"});
  table.header = false;
  expect_silently("from>to to>x", {"from,to\nto,x\n"});
}

TEST_F(IoEdgeTable, NamesThatMayBeDamageAreDoubted) {
  expect_warned(
      {{"from,to\nUS,NA\nNA,ZA\n", "NA>ZA US>NA", "\"NA\" is taken for a vertex of its own"},
       {"from,to\nAda,Bo\nBo,ADA\n", "Ada>Bo Bo>ADA", "the same but for capitals"},
       {"1 2\n2 3\n3 x\nx 4\n", "1>2 2>3 3>x x>4", "most vertices are numbers"},
       {"#ai,#ml\n# a,b\n#ml,go\n", "#ai>#ml #ml>go", "starts like a comment but is taken for a row"}});
  expect_all_refused("--names", {"1 2\n2 3\nTotal 2\n", "1 2\n-1 3\n"});
  expect_all_refused("which is no name", {"from,to\nAda,Bo\nBo,#REF!\n", "from,to\nAda,Bo\nBo,a\x01\n"});
  expect_all_refused("longer than the limit of 65536 bytes",
                     {"from,to\nAda," + std::string(1 << 20, 'x') + "\n"});
  table.names = true;
  expect_silently("1>01 -1>NA", {"1 01\n-1 NA\n"});
}

TEST_F(IoEdgeTable, NamesMayFirstAppearFarIntoAFile) {
  std::string text = "07 7\n";
  while (text.size() < 2 * io::SharedText::kHeadBytes) text += "1000000000000000001 1000000000000000002\n";
  const std::string edges = edges_in(text + "dock 7\ndock gate\n");
  EXPECT_TRUE(begins(edges, "07>7 1000000000000000001>1000000000000000002 "));
  EXPECT_TRUE(edges.ends_with(" dock>7 dock>gate"));
  EXPECT_EQ(file.vertices.count, 6U);
}

TEST_F(IoEdgeTable, EveryLineOfEachFormatIsCountedOnce) {
  const auto counts = [&](const std::string& name, const std::string& text) {
    read(name, text);
    const io::LineCounts& lines = file.lines;
    return std::array{lines.data, lines.titles, lines.comments, lines.blanks, lines.repeated_headers};
  };
  using Counts = std::array<std::uint64_t, 5>;
  EXPECT_EQ(counts("g", "Roads\n\n# a\nfrom,to\n1,2\n% b\nfrom,to\n,\n2,3"), (Counts{2, 2, 2, 2, 1}));
  EXPECT_EQ(counts("g", "3 2\n1 2 5\n2 3 7\n"), (Counts{2, 1, 0, 0, 0}));
  EXPECT_EQ(counts("g", "Roads\n%%MatrixMarket matrix coordinate pattern general\n\n2 2 1\n1 2\n"),
            (Counts{2, 1, 1, 1, 0}));
  EXPECT_EQ(counts("g", "Roads\nc a\np sp 2 1\nc b\na 1 2 1\n"), (Counts{2, 1, 2, 0, 0}));
  EXPECT_EQ(counts("g.graph", "% a\n3 1\n2\n1\n\n"), (Counts{3, 0, 1, 1, 0}));
  EXPECT_EQ(counts("g.adj", "# a\n1 2\n2\n"), (Counts{2, 0, 1, 0, 0}));
}

}  // namespace
}  // namespace scree::test
