// Times one epoch, and notes what it sent.
#pragma once

#include <scree/runtime.hpp>

#include "tools/bench/run.hpp"

namespace scree::bench {

inline Fields traffic_between(Runtime& rt, const Stats& before, const Stats& after) {
  u64 totals[] = {after.messages - before.messages, after.remote_messages - before.remote_messages,
                  after.wire_bytes - before.wire_bytes};
  rt.all_reduce(totals, Op::sum);
  const auto per_message = [&](u64 total) {
    return static_cast<double>(total) / static_cast<double>(totals[0]);
  };
  return {{"remote_share", per_message(totals[1]), Unit::share},
          {"wire_per_message", per_message(totals[2]), Unit::bytes}};
}

/// Collective. It counts an error unless this PE has sent so many `messages`.
template <class Body, class... Handlers>
Run time_epoch(Runtime& rt, u64 messages, u64 iterations, const Body& body, const Handlers&... handlers) {
  const auto run_epoch = [&](u64 n) { rt.for_each(n, body, handlers...); };
  run_epoch(0);  // This loads the kernel.
  const Stats before = rt.stats();
  line_up(rt);
  const double seconds = seconds_of([&] { run_epoch(iterations); });
  const Stats after = rt.stats();
  return {seconds, messages, after.messages - before.messages != messages ? 1U : 0U,
          traffic_between(rt, before, after)};
}

}  // namespace scree::bench
