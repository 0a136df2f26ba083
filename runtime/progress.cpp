#include "runtime/progress.hpp"

#include <pthread.h>

namespace scree::detail {

using namespace std::chrono_literals;

Progress::Progress(Engine& engine, SharedState& state, Failures& failures, Executor& executor,
                   std::function<void()> while_waiting)
    : engine_(engine),
      state_(state),
      failures_(failures),
      executor_(executor),
      while_waiting_(std::move(while_waiting)),
      thread_(std::bind_front(&Progress::run, this)) {}

void Progress::stop() {
  thread_.request_stop();
  if (state_.latch.failed() && !failures_.await_kernels()) {
    Backoff backoff(true);
    for (const auto deadline = Clock::now() + 200ms; !stopped_ && Clock::now() < deadline;) backoff.pause();
    if (!stopped_) return;
  }
  thread_.join();
}

void Progress::call_program(Clock::time_point& due) {
  const Clock::time_point now = Clock::now();
  if (now < due || std::exchange(due, now + 100ms) == Clock::time_point{}) return;
  try {
    while_waiting_();
  } catch (const std::exception& error) {
    failures_.abort_job(error.what());
  }
}

void Progress::epoch_opened() {
  // This and EpochGate::open are sequentially consistent with run(), so one side sees the other. Waking the
  // thread for each of thousands of short epochs would cost more than they do.
  if (dormant_) doorbell_.ring();
}

void Progress::run(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "scree-progress");
  const std::stop_callback wake_to_stop(stop, [this] { doorbell_.ring(); });
  u64 last_epoch = state_.epochs.epoch();
  std::optional<u64> stood_at;
  StandbyPeriod standby(2ms);
  while (!stop.stop_requested()) {
    const bool waiting = needed() && engine_.sum(&RailStatus::pending_chunks) != 0;
    if (waiting && stood_at == engine_.sum(&RailStatus::done_chunks)) serve(stop);
    if (stop.stop_requested()) break;  // If it was stuck in serve(), the rails may be gone.
    stood_at = waiting ? std::optional(engine_.sum(&RailStatus::done_chunks)) : std::nullopt;

    check_kernels();
    const u64 epoch = state_.epochs.epoch();
    dormant_ = std::exchange(last_epoch, epoch) == epoch;
    if (state_.epochs.is_open()) dormant_ = false;
    if (inline_ == 0) standby.reset();
    doorbell_.sleep(dormant_ ? 1s : waiting ? 200us : standby.next());
    dormant_ = false;
  }
  stopped_ = true;
}

/// The other PEs should hear of a crash even if the host thread is elsewhere, or waits for them.
void Progress::check_kernels() {
  if (!state_.epochs.is_open() || state_.latch.failed() || Clock::now() - last_check_ < 100ms) return;
  last_check_ = Clock::now();
  try {
    executor_.check_kernels();
  } catch (const Error& error) {
    state_.latch.check_device();
    state_.latch.fail(error.what());
  }
}

/// It stays at work while messages keep coming, because their sender may be waiting for each answer.
void Progress::serve(const std::stop_token& stop) {
  try {
    Backoff backoff(engine_.options.oversubscribed);
    for (auto last_work = Clock::now();
         needed() && !stop.stop_requested() && Clock::now() - last_work < 20ms;) {
      const bool moved = executor_.drain();
      if (moved) last_work = Clock::now();
      backoff.after(moved);
    }
  } catch (const std::exception& error) {
    state_.latch.fail(error.what());
  }
}

}  // namespace scree::detail
