// Host threads wait by spinning, then yielding, and then sleeping.
#pragma once

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>

#include "host/base/types.hpp"

namespace scree::detail {

/// Cuts a thread's sleep short.
class Doorbell {
 public:
  void ring() {
    // Sequentially consistent, with sleep(): either the sleeper sees `rung_`, or this sees `sleeping_`.
    rung_ = true;
    if (!sleeping_) return;
    const std::lock_guard lock(mutex_);
    wakeup_.notify_one();
  }

  /// Returns whether it has rung since the last sleep.
  bool sleep(Clock::duration longest) {
    std::unique_lock lock(mutex_);
    sleeping_ = true;
    wakeup_.wait_for(lock, longest, [&] { return rung_.load(); });
    sleeping_ = false;
    return rung_.exchange(false);
  }

 private:
  std::atomic<bool> rung_ = false, sleeping_ = false;
  std::mutex mutex_;
  std::condition_variable wakeup_;
};

class Backoff {
 public:
  /// If busy threads outnumber the cores, spinning would only delay the awaited thread.
  explicit Backoff(bool oversubscribed) : oversubscribed_(oversubscribed) {}

  void reset() { idle_since_ = {}; }
  /// Starts afresh after a turn in which something moved, and otherwise pauses.
  void after(bool moved, Doorbell* doorbell = nullptr) { moved ? reset() : pause(doorbell); }

  /// Sleeps last a sixteenth of the time spent idle, which bounds both the added latency and the idle load.
  void pause(Doorbell* doorbell = nullptr);

 private:
  bool oversubscribed_;
  Clock::time_point idle_since_;
};

/// Says how long a thread sleeps while another does its work. Each look takes the core from that other
/// thread, so looks grow rarer, which delays a takeover by about an eighth of the time that the thread has
/// stood by.
class StandbyPeriod {
 public:
  explicit StandbyPeriod(Clock::duration shortest) : shortest_(shortest), period_(shortest) {}

  void reset() { period_ = shortest_; }
  Clock::duration next() { return std::exchange(period_, std::min(period_ + period_ / 16, kLongest)); }

 private:
  static constexpr Clock::duration kLongest = std::chrono::milliseconds(32);
  Clock::duration shortest_, period_;
};

}  // namespace scree::detail
