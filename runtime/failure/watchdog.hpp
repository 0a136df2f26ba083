// Prints the job's failure when the exception may never reach the program: its thread can be stuck in a CUDA
// call of its own, behind a kernel that does not end. This is a thread of its own because the progress thread
// calls CUDA, and can be stuck in the same way.
#pragma once

#include <iostream>
#include <thread>

#include "host/base/backoff.hpp"
#include "host/base/text.hpp"
#include "host/state/failure_latch.hpp"

namespace scree::detail {

class Watchdog {
 public:
  Watchdog(u32 pe, const FailureLatch& latch) : latch_(latch), thread_([this, pe] { run(pe); }) {}
  ~Watchdog() { dismiss(); }

  /// Prints the failure with this remark, unless the watchdog has already done so or has been dismissed.
  void report(const std::string& remark) {
    if (!over_.exchange(true) && latch_.failure().announce)
      std::cerr << latch_.failure().message + remark + '\n';
  }

  void dismiss() {
    over_ = true;
    doorbell_.ring();
  }

 private:
  void run(u32 pe) {
    using namespace std::chrono_literals;
    pthread_setname_np(pthread_self(), "scree-watchdog");
    // This comes before scree-run ends the job, 2.5 s after another PE has exited.
    for (; !over_; doorbell_.sleep(200ms)) {
      if (!latch_.failed() || Clock::now() - latch_.failure().noticed < 1800ms) continue;
      report(text("; PE ", pe, " is busy, or is waiting for a kernel that is still running"));
    }
  }

  const FailureLatch& latch_;
  Doorbell doorbell_;
  std::atomic<bool> over_ = false;
  std::jthread thread_;
};

}  // namespace scree::detail
