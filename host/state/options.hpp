// The settings of a PE's rails and threads, as the start-up has settled them.
#pragma once

#include <functional>

#include "host/base/types.hpp"

namespace scree::detail {

struct EngineOptions {
  u32 rails = 1;
  u32 ring_sectors = 0;
  u32 buffer_bytes = 0;
  Clock::duration flush_timeout{};
  u64 spill_limit = 0;  // This is each rail's share.
  bool aggregation = true;
  bool loopback = false;
  /// This is asked about each open buffer in each step.
  std::function<bool(u32 destination, u32 bytes, u32 messages, Clock::duration age)> flush_policy = {};
  Clock::duration timeout{};
  bool polls_inline = false;    // A thread that waits steps the rails, for want of a core for the proxies.
  bool oversubscribed = false;  // Busy threads outnumber the cores.
  bool presort = false;         // Loops sort their messages by destination before the ring.
  bool logged = false;          // Each rail keeps a RailLog.
  bool traced = false;          // The logs keep timelines too.
  u64 job = 0;                  // This number tells the job's traffic from any other's.
  u64 counter_start = 0;        // Tests start all counters just below their wrap.
};

}  // namespace scree::detail
