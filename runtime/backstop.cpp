#include "runtime/backstop.hpp"

#include <pthread.h>

namespace scree::detail {

using namespace std::chrono_literals;

Backstop::~Backstop() {
  stopping_ = true;
  doorbell_.ring();
  thread_.join();
}

bool Backstop::stop() {
  stopping_ = true;
  doorbell_.ring();
  if (!fabric_.job().failed() || device_.await_kernels()) return true;
  Backoff backoff(true);
  for (const auto deadline = Clock::now() + 200ms; !stopped_ && Clock::now() < deadline;) backoff.pause();
  return stopped_;
}

void Backstop::epoch_opened() {
  // Sequentially consistent, with run(). Waking it for each of thousands of short epochs would cost more than
  // they do.
  open_ = true;
  if (dormant_) doorbell_.ring();
}

void Backstop::run() {
  pthread_setname_np(pthread_self(), "scree-progress");
  u64 last_epoch = fabric_.job().epoch;
  std::optional<u64> stood_at;
  StandbyPeriod standby(2ms);
  while (!stopping_) {
    const bool waiting = needed() && fabric_.pending_chunks() != 0;
    if (waiting && stood_at == fabric_.done_chunks()) serve();
    if (stopping_) break;  // If it was stuck in serve(), the rails may be gone.
    stood_at = waiting ? std::optional(fabric_.done_chunks()) : std::nullopt;

    check_kernels();
    const u64 epoch = fabric_.job().epoch;
    dormant_ = std::exchange(last_epoch, epoch) == epoch;
    if (open_) dormant_ = false;
    if (attended_ == 0) standby.reset();
    doorbell_.sleep(dormant_ ? 1s : waiting ? 200us : standby.next());
    dormant_ = false;
  }
  stopped_ = true;
}

/// The other PEs should hear of a crash even if the host thread is elsewhere, or waits for them.
void Backstop::check_kernels() {
  if (!open_ || fabric_.job().failed() || Clock::now() - last_check_ < 100ms) return;
  last_check_ = Clock::now();
  try {
    device_.check_kernels();
  } catch (const Error& error) {
    fabric_.job().check_device();
    fabric_.job().fail(error.what());
  }
}

/// Stays at it while messages keep coming: their sender may be waiting for each answer.
void Backstop::serve() {
  try {
    Backoff backoff(fabric_.options().oversubscribed);
    for (auto last_work = Clock::now(); needed() && Clock::now() - last_work < 20ms;) {
      if (device_.drain()) {
        backoff.reset();
        last_work = Clock::now();
      } else {
        backoff.pause();
      }
    }
  } catch (const std::exception& error) {
    fabric_.job().fail(error.what());
  }
}

}  // namespace scree::detail
