// Decides when an epoch has ended, from rounds that sum every PE's counts (Mattern's four counters, 1987).
//
// A PE takes part only once its kernels have ended and its send rings are empty. A message counts as sent
// before it can leave, and as applied only after all that it caused counts as sent.
#pragma once

#include "host/base/types.hpp"

namespace scree::detail {

/// These are running totals, and may wrap.
struct Counts {
  u64 sent = 0;
  u64 applied = 0;
  u64 answerable = 0;  // This many sent messages may cause others: requests, and those for handlers.

  Counts& operator+=(const Counts& other) {
    sent += other.sent;
    applied += other.applied;
    answerable += other.answerable;
    return *this;
  }
  bool operator==(const Counts&) const = default;
};

class Termination {
 public:
  explicit Termination(const Counts& start) : previous_(start), settled_(start) {}

  /// Takes the job's totals from one round, and returns whether the epoch has ended.
  bool ended(const Counts& totals) {
    // PEs are counted at different moments, so a result that is counted as applied but not yet as sent can
    // hide a message in flight. Equal totals in two successive rounds rule that out.
    const bool nothing_answers = totals.answerable == settled_.answerable;
    const bool ended = totals.sent == totals.applied && (nothing_answers || totals == previous_);
    previous_ = totals;
    if (ended) settled_ = totals;
    return ended;
  }

 private:
  Counts previous_, settled_;
};

}  // namespace scree::detail
