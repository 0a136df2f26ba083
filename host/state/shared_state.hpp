// The four things that all threads of a PE share. Each guards its own state.
#pragma once

#include "host/state/activity.hpp"
#include "host/state/array_table.hpp"
#include "host/state/failure_latch.hpp"

namespace scree::detail {

struct SharedState {
  SharedState(u32 pe, u64 counter_start) : epochs(counter_start), latch(pe, epochs) {}

  EpochGate epochs;
  FailureLatch latch;
  alignas(64) CurrentActivity activity;  // It changes often, so it keeps off the lines that proxies poll.
  alignas(64) ArrayTable arrays;
};

}  // namespace scree::detail
