#include "tools/bench/options.hpp"

#include <algorithm>

#include "tools/bench/suites/suites.hpp"
#include "tools/common/table.hpp"

namespace scree::bench {
namespace {

using detail::split_at;
using detail::WrongCall;

std::string help_on_benchmarks() {
  detail::TextTable table;
  for (const Benchmark& one : kBenchmarks)
    table.rows.insert(table.rows.end(), {{one.name, one.about}, {"", text("  ", one.sections)}});
  return "Benchmarks, and their sections:\n" + table.lines("  ") +
         "\nThe SCREE_* and UCX_* variables apply. A single PE sends to itself in loopback, unless "
         "SCREE_LOOPBACK is set.";
}

}  // namespace

Options::Options()
    : CommandLine({"scree-bench",
                   "Measures Scree and the hardware beneath it, and verifies the result of every run.",
                   "[scree-run -n N] scree-bench BENCHMARK [OPTIONS]", help_on_benchmarks()}) {
  CommandLine::words("BENCHMARK", names, "One of those below");
  toggle("--json", json, "Print one JSON object in place of the table");
  toggle("--csv", csv, "Print CSV in place of the table");
  word("--html", html, "FILE", "Also write one self-contained page of plots");
  option("--only", "A,B", "Run these sections alone", [this](const std::string& list) {
    for (const std::string& section : split_at(',', list)) only.push_back(section);
  });
  count("--repeats", repeats, 1, 1000, "Timed runs of each case (default 5)");
  count("--warmup", warm_ups, 0, 1000, "Untimed runs of full length before them (default 1)");
  count("--milliseconds", milliseconds, 1, 10'000, "How long a run should take (default 30)");
  count("--messages", messages, 1, u64{1} << 32,
        "Send this many per PE in each run of a message rate, however long it takes");
  count("--size", words, 16, u64{1} << 31, "8-byte words of the table on each PE (default 100000)");
  toggle("--quick", quick, "A rough look: short runs, 3 repeats and fewer sizes");
  action("--verify", "Changes nothing: results are always verified", [] {});
}

void Options::complete() {
  if (json && csv) throw WrongCall("--json and --csv exclude each other");
  if (quick && !given("--warmup")) warm_ups = 0;
  if (quick && !given("--repeats")) repeats = 3;
  if (quick && !given("--milliseconds")) milliseconds = 3;

  const std::string all = joined(kBenchmarks, ", ", &Benchmark::name);
  if (names.empty()) throw WrongCall("name a benchmark: ", all);
  if (names.size() > 1) throw WrongCall("it runs one benchmark at a time");
  benchmark = std::find_if(kBenchmarks, std::end(kBenchmarks),
                           [&](const Benchmark& one) { return one.name == names[0]; });
  if (benchmark == std::end(kBenchmarks)) throw WrongCall("there is no benchmark '", names[0], "': ", all);
  const std::vector<std::string> known = split_at(' ', benchmark->sections);
  for (const std::string& section : only) {
    if (std::find(known.begin(), known.end(), section) == known.end())
      throw WrongCall("--only: ", names[0], " has no section '", section, "', but: ", benchmark->sections);
  }
}

bool Options::wants(const std::string& section) const {
  return only.empty() || std::find(only.begin(), only.end(), section) != only.end();
}

}  // namespace scree::bench
