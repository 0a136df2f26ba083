#include "tools/bench/session.hpp"

#include <unistd.h>

#include <iostream>

#include "tools/bench/report/findings.hpp"
#include "tools/bench/report/format.hpp"

namespace scree::bench {
namespace {

double figure_of(const Run& run, Unit unit) {
  if (!run.times.empty()) return quantile(run.times, 0.5);
  const auto work = static_cast<double>(run.work);
  return unit == Unit::seconds ? run.seconds / work : work / run.seconds;
}

/// Returns the median of each detail, and percentiles over the single operations of all runs.
Fields details_of(const std::vector<Run>& runs) {
  Fields details;
  for (std::size_t k = 0; k < runs.front().details.size(); ++k) {
    std::vector<double> values;
    values.reserve(runs.size());
    for (const Run& run : runs) values.push_back(run.details[k].number());
    details.emplace_back(runs.front().details[k].key, quantile(values, 0.5), runs.front().details[k].unit);
  }

  std::vector<double> times;
  for (const Run& run : runs) times.insert(times.end(), run.times.begin(), run.times.end());
  if (times.empty()) return details;
  for (Field& field : percentiles_of(times)) details.push_back(std::move(field));
  return details;
}

}  // namespace

Case unavailable(Fields labels, std::string reason) {
  return {.labels = std::move(labels), .run = {}, .unavailable = std::move(reason)};
}

Run Session::run_once(const Case& one, u64 count, Row& row) const {
  Run run = one.run(count);
  run.seconds = std::max(rt_.all_reduce(run.seconds, Op::max), 1e-9);
  run.work = rt_.all_reduce(run.work, Op::sum);
  row.errors += rt_.all_reduce(run.errors, Op::sum);
  return run;
}

/// Returns the count that makes a run as long as was asked for.
u64 Session::warm_up(const Case& one, Row& row) const {
  u64 count = one.counts.least;
  run_once(one, count, row);  // This loads kernels, and sets up connections.
  if (one.counts.are_messages && options_.messages != 0) {
    count = options_.messages;
  } else {
    const double wanted = static_cast<double>(options_.milliseconds) / 1000;
    // It takes two runs in a row to settle a count, since one may have been held up.
    for (int long_enough = 0; long_enough < 2 && count < one.counts.most;) {
      const double factor = std::min(wanted / run_once(one, count, row).seconds, 32.0);
      long_enough = factor < 4 ? long_enough + 1 : 0;
      if (long_enough == 1) continue;
      count = std::clamp(static_cast<u64>(static_cast<double>(count) * factor), count, one.counts.most);
    }
  }
  for (u64 k = 0; k < options_.warm_ups; ++k) run_once(one, count, row);
  return count;
}

Section* Session::measure(Section section, const std::vector<Case>& cases) {
  return options_.wants(section.name) ? &report_.sections.emplace_back(run(std::move(section), cases))
                                      : nullptr;
}

Section Session::run(Section section, const std::vector<Case>& cases) const {
  std::vector<u64> counts;
  for (const Case& one : cases) {
    Row& row = section.rows.emplace_back(Row{.labels = one.labels, .unavailable = one.unavailable});
    show_progress(text(section.name, ": warming up for ", values_of(one.labels)));
    counts.push_back(one.run ? warm_up(one, row) : 0);
  }

  std::vector<std::vector<Run>> runs(cases.size());
  for (u64 repeat = 1; repeat <= options_.repeats; ++repeat) {
    show_progress(text(section.name, ": repeat ", repeat, " of ", options_.repeats));
    for (std::size_t k = 0; k < cases.size(); ++k) {
      if (!cases[k].run) continue;
      runs[k].push_back(run_once(cases[k], counts[k], section.rows[k]));
      section.rows[k].samples.push_back(figure_of(runs[k].back(), section.unit));
    }
  }

  for (std::size_t k = 0; k < cases.size(); ++k) {
    if (!cases[k].run) continue;
    Row& row = section.rows[k];
    row.details = details_of(runs[k]);
    if (const auto other = cases[k].relative_to)
      row.details.emplace_back("relative", median_ratio(row, section.rows[*other]), Unit::ratio);
  }
  explain_missing_percentiles(section);
  show_progress("");
  return section;
}

void Session::show_progress(const std::string& stage) const {
  if (rt_.pe() == 0 && isatty(STDERR_FILENO) != 0)
    std::cerr << "\r\033[K" + (stage.empty() ? "" : stage + "...");
}

}  // namespace scree::bench
