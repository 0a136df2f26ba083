// Flushes for the threads that are in wait_until(). What they need may be sent after they have begun to wait,
// by another thread, a handler or another PE.
#pragma once

#include "host/net/job_flag.hpp"
#include "host/send/route.hpp"

namespace scree::detail {

class Waiters {
 public:
  Waiters(Route& route, ControlLink& control) : route_(route), long_wait_(control, ControlType::waiting) {}

  void add(u32 threads) {
    threads_ += threads;
    route_.flush_all(true);
  }
  void remove(u32 threads) { threads_ -= threads; }
  bool any() const { return threads_ != 0; }

  /// `sending` says whether the send ring had anything in this step.
  void step(Clock::time_point now, bool sending) {
    if (!any()) none_at_ = now;
    long_wait_.set(now - none_at_ >= kLongWait);
    if ((any() && !sending) || (long_wait_.up_anywhere() && now - flushed_at_ >= kLongWait)) {
      route_.flush_all(true);
      flushed_at_ = now;
    }
  }

 private:
  /// A wait that lasts this long is told to all PEs, which then flush this often.
  static constexpr Clock::duration kLongWait = std::chrono::microseconds(500);

  Route& route_;
  JobFlag long_wait_;
  u64 threads_ = 0;
  Clock::time_point none_at_, flushed_at_;
};

}  // namespace scree::detail
