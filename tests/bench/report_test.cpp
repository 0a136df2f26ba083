#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <sstream>

#include "tools/bench/report/findings.hpp"
#include "tools/bench/report/format.hpp"

namespace scree::bench {
namespace {

using testing::IsNotSubstring;
using testing::IsSubstring;

Row row_of(std::vector<double> samples, int from = 0, int to = 1) {
  return {{{"from", from, Unit::count}, {"to", to, Unit::count}}, std::move(samples)};
}

Section section_of(std::vector<Row> rows, Plot plot = Plot::heat_map) {
  return {"pairs", "Pairs", Unit::bytes_per_second, plot, "", std::move(rows)};
}

std::string written(void (*write)(std::ostream&, const Report&), const Row& row,
                    const std::string& node = "n1") {
  Report report;
  report.job = {{"nodes", node}};
  report.sections = {section_of({row})};
  std::ostringstream out;
  write(out, report);
  return out.str();
}

TEST(Statistics, ARowHasItsMedianAndSpread) {
  const Row row = row_of({40, 10, 30, 20});
  EXPECT_EQ(row.median(), 25);
  EXPECT_EQ(row.spread(), 1.2);
  EXPECT_DOUBLE_EQ(quantile(row.samples, 0.9), 37);
  EXPECT_EQ(quantile({7}, 0.999), 7);
}

TEST(Format, FiguresHaveThreeDigitsAndAUnit) {
  EXPECT_EQ(format(341.4e6, Unit::messages_per_second), "341 M/s");
  EXPECT_EQ(format(999.7e6, Unit::bytes_per_second), "1.00 GB/s");
  EXPECT_EQ(format(9.996e-6, Unit::seconds), "10.0 us");
  EXPECT_EQ(format(65536, Unit::bytes), "64 KiB");
  EXPECT_EQ(format(0.006, Unit::share), "0.6%");
  EXPECT_EQ(format(0.01234, Unit::ratio), "0.0123x");
}

TEST(Findings, AWinnerBeatsTheIncumbentInNearlyEveryRepeat) {
  const Row incumbent = row_of({100, 50, 100, 50, 100});
  const Row lucky = row_of({190, 45, 190, 45, 190}), barely = row_of({102, 51, 102, 51, 102});
  EXPECT_EQ(clear_winner({lucky, incumbent, barely, row_of({})}, 1), 1U);
  EXPECT_EQ(
      clear_winner({lucky, incumbent, row_of({120, 60, 90, 60, 120}), row_of({110, 55, 110, 55, 110})}, 1),
      2U);
}

TEST(Findings, OnlyAPairThatIsAlwaysFarFromTheOthersIsUneven) {
  Section section =
      section_of({row_of({10, 10, 11}, 0, 1), row_of({9, 10, 10}, 1, 0), row_of({5, 5, 6}, 0, 2),
                  row_of({5, 5, 10}, 2, 0), row_of({10, 10, 10}, 1, 2)});
  point_out_uneven_pairs(section);
  for (const Row& row : section.rows) EXPECT_EQ(row.stands_out, &row == &section.rows[2]);
  EXPECT_PRED_FORMAT2(IsSubstring, "Uneven pairs: 0 to 2 (5.00 B/s).", section.remarks.at(0));
}

TEST(Findings, APercentileNeedsTenSamplesBeyondIt) {
  const auto known_of = [](std::size_t samples) {
    std::string keys;
    for (const Field& field : percentiles_of(std::vector<double>(samples, 1)))
      keys += std::isnan(field.number()) ? "" : field.key + ' ';
    return keys;
  };
  EXPECT_EQ(known_of(19), "p100 timed ");
  EXPECT_EQ(known_of(20), "p50 p100 timed ");
  EXPECT_EQ(known_of(999), "p50 p90 p100 timed ");
  EXPECT_EQ(known_of(1000), "p50 p90 p99 p100 timed ");
  EXPECT_EQ(known_of(10'000), "p50 p90 p99 p99.9 p100 timed ");

  std::vector<double> times(1001);
  std::iota(times.begin(), times.end(), 0);
  EXPECT_DOUBLE_EQ(find_field(percentiles_of(times), "p99")->number(), 990);
}

TEST(Findings, AMachineIsBusyIfMostCasesOfASectionHaveAWideSpread) {
  const auto warning_for = [](std::vector<Row> rows) {
    Report report;
    report.sections = {section_of(std::move(rows))};
    return busy_warning(report);
  };
  const Row steady = row_of({100, 95, 110}), erratic = row_of({100, 70, 105});
  EXPECT_EQ(warning_for({steady, erratic}), "");
  EXPECT_EQ(warning_for({row_of({100}), row_of({})}), "");
  EXPECT_PRED_FORMAT2(IsSubstring, "most cases of [pairs]",
                      warning_for({steady, erratic, erratic, row_of({})}));

  Row long_series = row_of(std::vector<double>(50, 100));
  long_series.samples[20] = 10;
  EXPECT_EQ(warning_for({long_series}), "");
}

TEST(Output, ABusyMachineShowsInEveryFormButCsv) {
  const Row steady = row_of({100, 101}), erratic = row_of({100, 50});
  for (const auto write : {write_table, write_html, write_json}) {
    EXPECT_PRED_FORMAT2(IsSubstring, "seems busy", written(write, erratic));
    EXPECT_PRED_FORMAT2(IsNotSubstring, "seems busy", written(write, steady));
  }
  EXPECT_PRED_FORMAT2(IsSubstring, R"("warning":"The machine)", written(write_json, erratic));
  EXPECT_PRED_FORMAT2(IsNotSubstring, "seems busy", written(write_csv, erratic));
}

TEST(Output, AnUnsupportedPercentileKeepsItsKeyAndHasNoFigure) {
  Row row = row_of({1});
  row.details = percentiles_of(std::vector<double>(100, 2));
  EXPECT_PRED_FORMAT2(IsSubstring, R"("p90":2,"p99":null,"p99.9":null,"p100":2,)", written(write_json, row));
  EXPECT_PRED_FORMAT2(IsSubstring, ",p90,p99,p99.9,p100,timed,", written(write_csv, row));
  EXPECT_PRED_FORMAT2(IsSubstring, ",2,,,2,100,", written(write_csv, row));
  EXPECT_PRED_FORMAT2(IsSubstring, "2.00 s    -      -  2.00 s", written(write_table, row));
  EXPECT_PRED_FORMAT2(IsSubstring, "<td>-</td>", written(write_html, row));
}

TEST(Output, AMediansLabelStandsAtTheEndOfItsBar) {
  // Both plots have the same axis, since the most is the same.
  const auto label_place = [](double median, const std::string& label) {
    const std::string svg = draw_plot(section_of({row_of({1, median, 100})}, Plot::bars));
    const std::string start = "<text x=\"";
    return std::stod(svg.substr(svg.rfind(start, svg.rfind(label)) + start.size()));
  };
  const double low = label_place(11, "11.0 B/s"), high = label_place(91, "91.0 B/s");
  EXPECT_GT(high, low + 400);
  EXPECT_NEAR(label_place(51, "51.0 B/s"), (low + high) / 2, 1);
}

TEST(Output, UsersWordsStayWords) {
  const std::string name = "=<b>\"a\",\n\033&";
  EXPECT_PRED_FORMAT2(IsSubstring, "=&lt;b&gt;&quot;a&quot;,??&amp;", written(write_html, row_of({1}), name));
  EXPECT_PRED_FORMAT2(IsSubstring, ",\"'=<b>\"\"a\"\",??&\"\n", written(write_csv, row_of({1}), name));
  EXPECT_PRED_FORMAT2(IsSubstring, R"("=<b>\"a\",\n\u001b&")", written(write_json, row_of({1}), name));
  EXPECT_PRED_FORMAT2(IsNotSubstring, "\033", written(write_table, row_of({1}), name));
}

TEST(Output, AWrongResultShowsInEveryForm) {
  Row row = row_of({1});
  EXPECT_PRED_FORMAT2(IsNotSubstring, "WRONG", written(write_table, row));
  row.errors = 37;
  EXPECT_PRED_FORMAT2(IsSubstring, "  WRONG\n", written(write_table, row));
  EXPECT_PRED_FORMAT2(IsSubstring, ">WRONG<", written(write_html, row));
  EXPECT_PRED_FORMAT2(IsSubstring, "\"errors\":37}\n", written(write_json, row));
  EXPECT_PRED_FORMAT2(IsSubstring, ",37,", written(write_csv, row));
}

TEST(Output, APlotOfASinglePointHasFiniteCoordinates) {
  for (const Plot plot : {Plot::bars, Plot::lines, Plot::heat_map}) {
    const std::string svg = draw_plot(section_of({row_of({1e9}), row_of({})}, plot));
    EXPECT_PRED_FORMAT2(IsSubstring, "1.00 GB/s", svg);
    EXPECT_PRED_FORMAT2(IsNotSubstring, "nan", svg);
    EXPECT_EQ(draw_plot(section_of({row_of({})}, plot)), "");
  }
}

}  // namespace
}  // namespace scree::bench
