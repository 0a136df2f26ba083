// Prints the job's failure when the exception may never reach the program: its thread can be stuck in a CUDA
// call of its own, behind a kernel that does not end. This is a thread of its own because the backstop calls
// CUDA, and can be stuck in the same way.
#pragma once

#include <iostream>

#include "host/base/text.hpp"
#include "runtime/fabric.hpp"

namespace scree::detail {

class FailureWatch {
 public:
  explicit FailureWatch(const JobState& job) : job_(job), thread_([this] { run(); }) {}
  ~FailureWatch() {
    dismiss();
    thread_.join();
  }

  /// Prints the failure with this remark, unless the watch has already done so or has been dismissed.
  void report(const std::string& remark) {
    if (!over_.exchange(true) && job_.failure().announce) std::cerr << job_.failure().message + remark + '\n';
  }

  void dismiss() {
    over_ = true;
    doorbell_.ring();
  }

 private:
  void run() {
    using namespace std::chrono_literals;
    pthread_setname_np(pthread_self(), "scree-watch");
    // This comes before scree-run ends the job, 2.5 s after another PE has exited.
    for (; !over_; doorbell_.sleep(200ms)) {
      if (!job_.failed() || Clock::now() - job_.failure().noticed < 1800ms) continue;
      report(text("; PE ", job_.pe, " is busy, or is waiting for a kernel that is still running"));
    }
  }

  const JobState& job_;
  Doorbell doorbell_;
  std::atomic<bool> over_ = false;
  std::thread thread_;
};

}  // namespace scree::detail
