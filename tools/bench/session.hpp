// Runs cases on every PE of the job: finds their length, warms up, repeats, and collects the report.
#pragma once

#include <functional>
#include <optional>

#include <scree/runtime.hpp>

#include "tools/bench/options.hpp"
#include "tools/bench/run.hpp"

namespace scree::bench {

/// A case is told to do from `least` to `most` operations in a run.
struct Counts {
  u64 least, most;
  bool are_messages = false;  // If so, --messages sets their number.
};

inline constexpr Counts kMessages{256, u64{1} << 27, true}, kOperations{1, u64{1} << 20};

struct Case {
  Fields labels;
  /// Every PE calls this with the same count.
  std::function<Run(u64 count)> run;
  Counts counts = kMessages;
  /// The figure is also given as a multiple of this case's, in the same section.
  std::optional<std::size_t> relative_to = {};
  std::string unavailable = {};  // This says why it cannot run.
};

Case unavailable(Fields labels, std::string reason);

/// All calls but the accessors are collective, and every PE must come to them with the same cases.
class Session {
 public:
  Session(Runtime& rt, const Options& options, Report& report)
      : rt_(rt), options_(options), report_(report) {}

  Runtime& rt() const { return rt_; }
  const Options& options() const { return options_; }
  Report& report() const { return report_; }

  /// Gives the section a row for each case. The cases take turns, so that a machine whose speed drifts treats
  /// them alike.
  Section run(Section section, const std::vector<Case>& cases) const;
  /// Runs the section and adds it to the report; null if --only leaves it out.
  Section* measure(Section section, const std::vector<Case>& cases);

 private:
  /// Says what is going on, if standard error is a terminal; an empty stage clears the line.
  void show_progress(const std::string& stage) const;
  Run run_once(const Case& one, u64 count, Row& row) const;
  u64 warm_up(const Case& one, Row& row) const;

  Runtime& rt_;
  const Options& options_;
  Report& report_;
};

/// Collective. Returns a report with no sections yet.
Report describe_job(Runtime& rt, const Options& options);

/// Returns the settings that bear on speed, as the variables and values that would set them.
Fields variables_of(const Config& config);

}  // namespace scree::bench
