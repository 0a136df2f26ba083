// Records the time that a rail spends stalled, and its timeline, for SCREE_STATS and SCREE_TRACE.
#pragma once

#include "host/base/timeline.hpp"
#include "host/state/rail_totals.hpp"

namespace scree::detail {

class RailLog {
 public:
  explicit RailLog(bool traced) : traced_(traced) {}

  /// This is called at the start of each step. `lacked_credit` says how the last one ended.
  void sample(Clock::time_point now, bool ring_full, bool lacked_credit, const RailTotals& totals);

  // Any thread may call these.
  u64 ring_nanoseconds() const { return ring_.nanoseconds.get(); }
  u64 credit_nanoseconds() const { return credit_.nanoseconds.get(); }
  const Timeline& timeline() const { return timeline_; }

 private:
  struct Stall {
    const char* name;
    Total nanoseconds = {};
    std::optional<Clock::time_point> since = {};
  };

  void account(Stall& stall, bool stalled, Clock::time_point now);

  const bool traced_;
  Stall ring_{"send ring full"}, credit_{"out of credits"};
  bool ring_was_full_ = false, was_sending_ = false;
  Clock::time_point last_step_ = Clock::now(), last_rate_ = last_step_;
  u64 last_bytes_ = 0;
  Timeline timeline_;
};

}  // namespace scree::detail
