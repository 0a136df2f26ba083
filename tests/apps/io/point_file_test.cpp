#include "io/point_file.hpp"

#include <array>
#include <map>

#include "tests/apps/io/reader.hpp"

namespace scree::test {
namespace {

class IoPoints : public ReaderTest {
 protected:
  /// "ROW(X,Y,) " for each point, and then "-NAME " and "-LINE " for what was left out.
  std::string read(const std::string& text, const io::TableOptions& table = {}) {
    warnings.clear();
    io::PointFileOptions options;
    options.table = table;
    options.reading.piece_bytes = 16;
    options.reading.warn = collect_warnings();
    return outcome_of([&] {
      const io::PointFile file = io::read_points(rt, save("p", text), options);
      const std::vector<std::uint64_t> rows = rt.all_gather(file.points.rows);
      const std::vector<double> coordinates = rt.all_gather(file.points.coordinates);
      std::map<std::uint64_t, std::string> points;
      for (std::size_t at = 0; at < coordinates.size(); ++at)
        points[rows[at / file.points.dimensions]] += app::text(coordinates[at], ',');

      std::string all;
      for (const auto& [row, point] : points) all += app::text(row, '(', point, ") ");
      for (const std::string& name : file.columns_left_out) all += "-" + name + " ";
      for (const std::uint64_t line : file.lines_left_out) all += app::text('-', line, ' ');
      EXPECT_EQ(file.rows_left_out, file.lines_left_out.size());
      return all;
    });
  }
};

TEST_F(IoPoints, TablesReadAlikeAsPeopleWriteThem) {
  const std::string points = "1(1.5,2,) 2(-3,0.25,) ";
  for (const std::string& saved : as_saved("x,y\n1.5,2\n-3,0.25\n")) EXPECT_EQ(read(saved), points);
  for (const std::string text :
       {"1.5,2\n-3,0.25\n", "# x y\n 1.5e0   2\n\n-3\t.25\n", "Survey 2024\n\nX;Y\n1,5;2\n-3;0,25\n;\n",
        "Survey\nRows,2\nx,y\ncm,cm\n1.5, 2,\n-3, 0.25,\n", "first value\tsecond value\n1,5\t2\n-3\t0,25\n",
        "\"x\",\"y\"\n\"1,5\",\"2\"\n\"-3\",\"0,25\"\n", "1,5 2\n-3 0,25\n"}) {
    EXPECT_EQ(read(text), points) << text;
  }
  EXPECT_EQ(read("Plots, north, dry\n1,5;2,5\n3,5;4,5\n"), "1(1.5,2.5,) 2(3.5,4.5,) ");
  EXPECT_EQ(read("x\n1.5\n2\n"), "1(1.5,) 2(2,) ");
  EXPECT_EQ(read("\"1,234.5\",2\n"), "1(1234.5,2,) ");
  EXPECT_EQ(read("-1.234,5;2\n"), "1(-1234.5,2,) ");
}

TEST_F(IoPoints, TextColumnsAndIncompleteRowsAreNamed) {
  EXPECT_EQ(read("x,\"the \"\"kind\"\"\",y\n1,\"a,\nb\",2\n3,7,4\n5,c,6\n"),
            "1(1,2,) 2(3,4,) 3(5,6,) -the \"kind\" ");
  EXPECT_EQ(read("x,y\nNA,1\n1,2\n,3\n4\n5,nan\n#N/A,6\n7,8\n"), "2(1,2,) 7(7,8,) -2 -4 -5 -6 -7 ");
  EXPECT_EQ(read("1,?,a\n2,3,b\n"), "2(2,3,) -column 3 -1 ");
  EXPECT_EQ(read(",x,note\n0,5,\n1,6,\n"), "1(5,) 2(6,) -column 1 -note ");
  EXPECT_EQ(read("x,y,note\n1,2\n3,4,odd\n5,6\n"), "1(1,2,) 2(3,4,) 3(5,6,) -note ");
  EXPECT_EQ(read("1\tRoute 66 or 67\n2\tRoute 1\n"), "1(1,) 2(2,) -column 2 ");
  EXPECT_EQ(read("1,flat 2 at 12 High St\n"), "1(1,) -column 2 ");
  EXPECT_EQ(read("x,y,\n1,2,a\n"), "1(1,2,) -column 3 ");
  EXPECT_EQ(read("By,Ann\n\nsize,\nx,kind\ncm,none\n1,a\n"), "1(1,) -kind ");
  EXPECT_EQ(read("Title\nkind,x\na,1\n"), "1(1,) -kind ");
}

TEST_F(IoPoints, RowNamesAndIdsAreNoCoordinates) {
  for (const auto& [text, left_out] : std::vector<std::pair<std::string, std::string>>{
           {",0,1\n0,1.5,2\n1,-3,4\n", "-column 1 "},
           {",0,1\n7,1.5,2\n3,-3,4\n", "-column 1 "},
           {"id,0,1\n0,1.5,2\n1,-3,4\n", "-id "},
           {",Unnamed: 0,x,y\n0,0,1.5,2\n1,1,-3,4\n", "-column 1 -Unnamed: 0 "},
           {"x,CustomerID,y\n1.5,70,2\n-3,31,4\n", "-CustomerID "},
           {"zip:string,x,y\n501,1.5,2\n501,-3,4\n", "-zip:string "},
           {"# index x y\n1 1.5 2\n2 -3 4\n", "-index "},
           {"#,x,y\n1,1.5,2\n1,-3,4\n", "-column 1 "},
           {"\"x\" \"y\"\n\"4\" 1.5 2\n\"9\" -3 4\n", "-column 1 "},
           {"x\ty\ngene0\t1.5\t2\ngene1\t-3\t4\n", "-column 1 "},
           {"x,y\n1.5,2\nx,y\n-3,4\n", ""},
           {"| x | y |\n|---|---|\n| 1.5 | 2 |\n| -3 | 4 |\n", "-column 1 "},
           {"x,y\n#9,9\n1.5,2\n-3,4\n", ""}}) {
    EXPECT_EQ(read(text), "1(1.5,2,) 2(-3,4,) " + left_out) << text;
    EXPECT_TRUE(warned("")) << text;
  }
}

TEST_F(IoPoints, TheLikelierOfTwoReadingsComesWithAWarning) {
  for (const auto& [text, points, warning] : std::vector<std::array<std::string, 3>>{
           {"0,1,2\n.5,2,3\n", "1(0.5,2,3,) ", "p:1: \"0,1,2\" is taken for a header"},
           {"0,1\n5,7\n", "1(0,1,) 2(5,7,) ", "p:1: \"0,1\" is taken for data"},
           {"land,2019,2020\nChad,.5,6\n", "1(2019,2020,) 2(0.5,6,) -column 1 ", "is taken for data"},
           {"1 7\n2 5\n3 9\n", "1(1,7,) 2(2,5,) 3(3,9,) ", "\"column 1\" is taken for a coordinate"},
           {"x,class\n7,1\n5,1\n", "1(7,1,) 2(5,1,) ", "\"class\" is taken for a coordinate"},
           {"x y\n1 7 7\n2 5 5\n3 9 9\n", "1(7,7,) 2(5,5,) 3(9,9,) -column 1 ", "one name short"},
           {"c,x\n#a0f,1\n# note,2\nred,3\n#note,see\n", "1(1,) 2(3,) -c ",
            "p:2: this line starts like a comment"},
           {"#f00,1\n#0f0,2\n", "1(1,) 2(2,) -column 1 ", "as are 2 in all"},
           {"x,y\n1,$12\n", "1(1,) -y ", R"("y" is left out, as it has words such as "$12")"},
           {"x,y\n1,low\n5,low\n3,2\n", "1(1,) 2(5,) 3(3,) -y ", "\"y\" is left out"},
           {"x,y\n1,\"[0.5, 2]\"\n", "1(1,) -y ", "\"y\" is left out"},
           {"n,x\na,1\nb,5\nTotal,6\n", "1(1,) 2(5,) 3(6,) -n ", "p:4: this row is taken for a point"}}) {
    EXPECT_EQ(read(text), points) << text;
    EXPECT_TRUE(warned(warning)) << text;
  }
}

TEST_F(IoPoints, ProseInACommentLeavesNoColumnOut) {
  EXPECT_EQ(read("# row vectors\n1 5\n2 7\n"), "1(1,5,) 2(2,7,) ");
  EXPECT_EQ(read("# index values\n4 5\n2 7\n"), "1(4,5,) 2(2,7,) ");
  EXPECT_EQ(read("# row major order\n1 2 3\n4 5 6\n"), "1(1,2,3,) 2(4,5,6,) ");
}

TEST_F(IoPoints, YearsBesideNamesAreAHeader) {
  EXPECT_EQ(read("\"Data Source\",\"WDI\",\n\n\"Last Updated Date\",\"2024-06-28\",\n\n"
                 "\"Name\",\"Code\",\"1960\",\"1961\",\"1962\",\n\"Aruba\",\"ABW\",\"5\",\"7\",\"8\",\n"
                 "\"Chad\",\"TCD\",\"1\",\"2\",\"4\",\n"),
            "1(5,7,8,) 2(1,2,4,) -Name -Code ");
  EXPECT_TRUE(warned("is taken for a header"));
}

TEST_F(IoPoints, AColumnThatSeemsToLabelTheRowsGetsAWarning) {
  for (const std::string text :
       {"2 2\n2 .5 .1\n1 .3 .2\n", "35,0,1,a\n40,1,0,b\n11,0,0,a\n27,1,1,b\n",
        "842,M,1.5\n851,B,2.5\n84,M,3.5\n85,B,1.5\n", "CUST_NO,x\n70,1\n31,5\n",
        "@relation r\n@attribute x numeric\n@attribute class {0,1}\n@data\n1.5,0\n2.5,1\n"}) {
    read(text);
    EXPECT_TRUE(warned("looks like a label")) << text;
  }
  read("n,x\na,1\nb,5\nAll,6\n");
  EXPECT_TRUE(warned("looks like a summary"));
  for (const std::string text :
       {"1 2\n3 2\n8 9\n9 9\n", "age,pay,debt\n30,1.5,0\n41,2.5,0\n25,1,1\n60,3,1\n"}) {
    read(text);
    EXPECT_TRUE(warned("")) << text;
  }
}

TEST_F(IoPoints, OptionsChooseTheColumnsAndTheHeader) {
  EXPECT_EQ(read("id,X,y\n1,2,3\n", {{"3", "x"}}), "1(3,2,) -id ");
  EXPECT_EQ(read("2023,2024\n1,2\n", {{}, true}), "1(1,2,) ");
  EXPECT_EQ(read("x,y\n1,2\n", {{"z"}}), R"(p: none of the 2 columns is "z"; they are "x", "y")");
  EXPECT_EQ(read(",0,1\n0,5,6\n", {{"2"}}), "1(5,) -column 1 -1 ");
  EXPECT_EQ(read(",0,1\n0,5,6\n", {{"1", "0"}}), "1(6,5,) -column 1 ");
  EXPECT_EQ(read("0,1,2\n.5,.5,.5\n", {{}, false}), "1(0,1,2,) 2(0.5,0.5,0.5,) ");
  EXPECT_EQ(read("c,x\n#a,1\nb,2\n", {{}, {}, true}), "1(2,) -c ");
  EXPECT_EQ(read("c,x\n# a,1\nb,2\n", {{}, {}, false}), "1(1,) 2(2,) -c ");
  EXPECT_EQ(read("x\n1,5\n2,25\n", {{}, {}, {}, ';'}), "1(1.5,) 2(2.25,) ");
}

TEST_F(IoPoints, DamageIsRefusedAtItsLine) {
  for (const auto& [text, refusal] : std::vector<std::pair<std::string, std::string>>{
           {"", "p: the file is empty"},
           {"x,y\n", "p:1: the file ends with no row of numbers"},
           {"x,y\nabout 1,2\n3,4\n5,6\n", "p:2: x is \"about 1\""},
           {"x,\"two\nlines\"\n1,2\n3,?!\n", "p:4: two lines is \"?!\""},
           {"1,2x\n3,4\n5,6\n", "p:1: column 2 is \"2x\""},
           {"x,y\n1,2\n3,4\n5,inf\n", "p:4: y is \"inf\""},
           {"[1.5, 2, 3]\n[4, 5, 6]\n", "p:1: \"[1.5\" has a bracket"},
           {"[[1. 2. 3.]\n [4. 5. 6.]]\n", "p:1: \"[[1.\" has a bracket"},
           {"x,y\n1,2,5\n3,4,5\n", "p:2: 3 fields, but the table has 2 columns"},
           {"x,y\n1,2\n3,4\n5,6,7\n", "p:4: 3 fields, but the table has 2 columns"},
           {"x,y\n1,5,2,5\n3,5,4,5\n", "p:2: 4 fields, but the table has 2 columns"},
           {"x,y\n1,2\n3,1e200\n", "p:3: y is 1e200, beyond the limit"},
           {"x,y,z\n1,,3\n,2,3\n", "p:2: no row from here on has a value in every column"},
           {"x\n1,5\n2,25\n", "p:2: \"1,5\" may be two numbers or one"}}) {
    EXPECT_TRUE(begins(read(text), refusal)) << text;
  }
}

}  // namespace
}  // namespace scree::test
