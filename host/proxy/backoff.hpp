// How host threads wait: spin, then yield, then sleep.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "host/common.hpp"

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
  /// `crowded`: busy threads outnumber cores, so spinning would only delay the thread that is waited for.
  explicit Backoff(bool crowded) : crowded_(crowded) {}

  void reset() { idle_since_ = {}; }

  /// Sleeps last a sixteenth of the time spent idle, which bounds both the added latency and the idle load.
  void pause(Doorbell* doorbell = nullptr);

 private:
  bool crowded_;
  Clock::time_point idle_since_;
};

}  // namespace scree::detail
