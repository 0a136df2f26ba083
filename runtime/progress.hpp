// Keeps the job moving. It has the one loop in which the host thread waits, and the progress thread, which
// applies an open epoch's messages while the host thread is elsewhere, say in MPI_Barrier, and no kernel is
// helping. That is a thread of its own because it calls CUDA, which a proxy never may.
#pragma once

#include "runtime/backend/executor.hpp"

namespace scree::detail {

class Progress {
 public:
  /// While one exists that is `active`, the host thread applies messages, and the progress thread stands by.
  class Inline {
   public:
    explicit Inline(Progress& progress, bool active = true) : count_(active ? &progress.inline_ : nullptr) {
      if (count_) ++*count_;
    }

   private:
    static void leave(std::atomic<int>* count) { --*count; }
    const Handle<std::atomic<int>, leave> count_;
  };

  Progress(Engine& engine, SharedState& state, Failures& failures, Executor& executor,
           std::function<void()> while_waiting);

  /// Waits until `done()`, and polls or applies meanwhile. Throws if the job fails first.
  template <class Done>
  void wait(Done done) {
    Clock::time_point due;
    for (Backoff backoff(engine_.options.oversubscribed); !done();) {
      failures_.throw_if_failed();
      if (while_waiting_) call_program(due);
      backoff.after(inline_ != 0 ? failures_.guard([&] { return executor_.drain(); })
                                 : engine_.poll_inline());
    }
  }

  void epoch_opened();
  /// Ends the thread, unless it is stuck in a call of CUDA behind a kernel that a failure has not ended.
  void stop();
  /// If it is, nothing that it uses may ever be destroyed.
  bool is_stuck() const { return thread_.get_stop_token().stop_requested() && !stopped_; }

 private:
  void run(const std::stop_token& stop);
  void serve(const std::stop_token& stop);
  void check_kernels();
  void call_program(Clock::time_point& due);
  bool needed() const { return state_.epochs.is_open() && inline_ == 0 && !state_.latch.failed(); }

  Engine& engine_;
  SharedState& state_;
  Failures& failures_;
  Executor& executor_;
  const std::function<void()> while_waiting_;
  Doorbell doorbell_;
  Clock::time_point last_check_;
  std::atomic<int> inline_ = 0;
  std::atomic<bool> dormant_ = false, stopped_ = false;
  std::jthread thread_;
};

}  // namespace scree::detail
