// scree-kmeans loads or generates points, clusters them, and reports.
#include "common/app.hpp"
#include "common/ordering.hpp"
#include "common/table_input.hpp"
#include "io/output_file.hpp"
#include "kmeans/kmeans.hpp"

namespace kmeans {
namespace {

struct Options {
  std::string file, generate, output;
  uint64_t dimensions = 2;
  io::TableOptions table;
  Settings settings;

  void add_to(app::Program& program) {
    program.word("FILE", file, "",
                 "A table with a row for each point, such as CSV, packed or not; - is standard input");
    program.count("-k,--clusters", settings.clusters, 1, UINT32_MAX - 1, "How many");
    program.require("--clusters");
    program.word("--output", output, "OUT",
                 "Write a line of row and cluster for each point; - is standard output");
    app::add_table_options(program, table, "A,B,...",
                           "The columns to use, by name or from 1 (default: all of numbers)");
    program.count("--restarts", settings.restarts, 1, UINT32_MAX, "Runs to keep the best of (default 10)");
    program.count("--iterations", settings.iterations, 1, UINT32_MAX, "The most in a run (default 300)");
    program.count("--seed", settings.seed, 0, UINT64_MAX,
                  "Of the first centers and of generated points (default 1)");
    program.word("--generate", generate, "blobs:POINTS", "In place of FILE, a normal cloud for each cluster");
    program.count("--dimensions", dimensions, 1, 1 << 20, "Of generated points (default 2)");
  }
};

io::Points generate(scree::Runtime& rt, const Options& options) {
  const uint64_t points = app::count_after("blobs:", options.generate).value_or(0);
  if (points == 0 || points > kMaxRows)
    throw app::BadInput(app::text("--generate ", options.generate, ": expected blobs:POINTS, with 1 to ",
                                  kMaxRows, " points"));
  app::require_memory(rt, static_cast<double>(points * (16 * options.dimensions + 56)), options.generate);
  return Blobs{points, options.dimensions, options.settings.clusters, options.settings.seed}.share(
      rt.pe(), rt.n_pes());
}

io::Points read(scree::Runtime& rt, const Options& options, const app::Progress& progress,
                app::Result& report) {
  std::vector<std::string> warnings;
  io::PointFile file = io::read_points(
      rt, options.file, {options.table, {.progress = progress, .warn = app::warn_and_keep(warnings)}});
  report.figures = {{"columns", file.columns},
                    {"columns_left_out", file.columns_left_out},
                    {"rows_left_out", file.rows_left_out},
                    {"lines_left_out", file.lines_left_out}};
  app::report_reading(report, file.lines, warnings);
  return std::move(file.points);
}

app::Result run(scree::Runtime& rt, const app::Program& program, const Options& options) {
  if (options.file.empty() == options.generate.empty())
    throw app::BadInput("give either a FILE or --generate; see --help");
  io::OutputFile output(rt, options.output, {options.file});
  const app::Progress progress = program.ticker();

  app::Result report;
  io::Points points;
  const double load_seconds = app::timed(rt, [&] {
    points = options.file.empty() ? generate(rt, options) : read(rt, options, progress, report);
  });
  Clustering result;
  report.seconds = app::timed(rt, [&] { result = cluster(rt, points, options.settings, progress); });

  if (program.verify()) {
    program.progress("verifying");
    report.errors = count_wrong(rt, points, result);
  }
  if (output.wanted() && report.errors == 0) {
    program.progress("writing");
    app::merge_pairs_on_first(rt, points.rows, result.labels, [&](uint64_t row, uint32_t label) {
      output.write_pair(std::to_string(row), std::to_string(label));
    });
    output.commit();
  }

  std::vector<std::vector<double>> centers;
  for (size_t at = 0; at < result.centers.size(); at += points.dimensions)
    centers.emplace_back(result.centers.data() + at, result.centers.data() + at + points.dimensions);
  report.figures.insert(report.figures.end(), {{"points", rt.all_reduce(points.rows.size(), scree::Op::sum)},
                                               {"dimensions", points.dimensions},
                                               {"clusters", options.settings.clusters},
                                               {"inertia", result.inertia},
                                               {"centers", centers},
                                               {"sizes", result.sizes},
                                               {"iterations", result.iterations},
                                               {"converged", result.converged},
                                               {"load_seconds", load_seconds}});
  report.stdout_taken = output.is_stdout();
  return report;
}

}  // namespace
}  // namespace kmeans

int main(int argc, char** argv) {
  app::Program program("scree-kmeans",
                       "k-means clustering with k-means++ seeds, of points that are spread over the PEs.");
  kmeans::Options options;
  options.add_to(program);
  return program.main(argc, argv, [&](scree::Runtime& rt) { return kmeans::run(rt, program, options); });
}
