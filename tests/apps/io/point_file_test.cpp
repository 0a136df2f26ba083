#include "io/point_file.hpp"

#include <map>

#include "tests/apps/io/reader.hpp"

namespace scree::test {
namespace {

class IoPoints : public ReaderTest {
 protected:
  /// "ROW(X,Y,) " for each point, and then "-NAME " and "-LINE " for what was left out.
  std::string read(const std::string& text, io::PointFileOptions options = {}) {
    options.reading.piece_bytes = 16;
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

TEST_F(IoPoints, OptionsChooseTheColumnsAndTheHeader) {
  EXPECT_EQ(read("id,X,y\n1,2,3\n", {{"3", "x"}, false, {}}), "1(3,2,) -id ");
  EXPECT_EQ(read("2023,2024\n1,2\n", {{}, true, {}}), "1(1,2,) ");
  EXPECT_EQ(read("x,y\n1,2\n", {{"z"}, false, {}}), "p: none of the 2 columns is \"z\"");
}

TEST_F(IoPoints, DamageIsRefusedAtItsLine) {
  for (const auto& [text, refusal] : std::vector<std::pair<std::string, std::string>>{
           {"", "p: the file is empty"},
           {"x,y\n", "p:1: the file ends with no row of numbers"},
           {"x,y\nabout 1,2\n3,4\n5,6\n", "p:2: x is \"about 1\""},
           {"x,\"two\nlines\"\n1,2\n3,?!\n", "p:4: two lines is \"?!\""},
           {"1,2x\n3,4\n5,6\n", "p:1: column 2 is \"2x\""},
           {"x,y\n1,2\n3,4\n5,inf\n", "p:4: y is \"inf\""},
           {"x,y\n1,2\nx,y\n3,4\n", "p:3: x is \"x\""},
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
