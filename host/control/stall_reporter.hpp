// Warns when all PEs are alive but nothing has moved for a long time, and says what each waits for.
//
// A PE that has waited for that long tells PE 0, which asks every PE for a report and prints them.
#pragma once

#include "host/net/control_link.hpp"
#include "host/state/activity.hpp"

namespace scree::detail {

class StallReporter {
 public:
  /// What a PE looks like at one moment.
  struct Sample {
    u64 progress = 0;  // It changes whenever a message is sent or applied, or a collective completes.
    u64 waits = 0;     // This is a union of RailWaits.
    Activity activity = {};
  };

  StallReporter(ControlLink& control, Clock::duration patience, std::ostream& warnings);

  /// `elapsed` is the time since the last call.
  void watch(const Sample& now, Clock::duration elapsed);

 private:
  struct Report {
    u64 progress = 0;
    Clock::duration still = Clock::duration::max();  // Its progress has not changed for this long.
  };
  /// PE 0 collects the reports in this.
  struct Inquiry {
    u32 asked = 0, answered = 0;
    Report job;
    std::map<std::string, std::vector<u32>> pes;  // These are grouped by what they wait for.
  };

  void report_arrived(const ControlHeader& header, ByteView body);
  void conclude();

  ControlLink& control_;
  const Clock::duration patience_;
  std::ostream& warnings_;
  Report own_{.still = {}};
  Clock::duration unreported_{};
  std::optional<u64> to_answer_;

  std::optional<Inquiry> inquiry_;
  u64 inquiries_ = 0;
  std::optional<u64> warned_at_;  // This was the job's progress at the last warning.
};

}  // namespace scree::detail
