// Defines one timed run, as every benchmark reports it.
#pragma once

#include <scree/runtime.hpp>

#include "tools/bench/report/report.hpp"

namespace scree::bench {

using detail::ByteView;
using detail::Clock;
using detail::u32;
using detail::u64;
using detail::u8;

/// This is one PE's part. The job's time is that of its slowest PE; work and errors add up.
struct Run {
  double seconds = 0;
  u64 work = 0;  // A rate counts messages or bytes, and a time operations.
  u64 errors = 0;
  Fields details = {};             // These are numbers, and PE 0's are reported.
  std::vector<double> times = {};  // PE 0 times single operations where percentiles are wanted.
};

/// Collective. Lets all PEs start at once: one that has waited long is asleep, and leaves the first barrier
/// late.
inline void line_up(Runtime& rt) {
  rt.barrier();
  rt.barrier();
}

template <class Work>
double seconds_of(Work work) {
  const Clock::time_point start = Clock::now();
  work();
  return detail::seconds_in(Clock::now() - start);
}

SCREE_INLINE u64 nanoseconds_now() {
#ifdef __CUDA_ARCH__
  u64 now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now)::"memory");
  return now;
#else
  return std::chrono::nanoseconds(Clock::now().time_since_epoch()).count();
#endif
}

}  // namespace scree::bench
