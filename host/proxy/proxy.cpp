#include "host/proxy/proxy.hpp"
#include "host/base/text.hpp"

#include <pthread.h>

namespace scree::detail {

Proxy::Proxy(JobState& job, Rail& rail, ControlPlane* control, bool oversubscribed)
    : job_(job), rail_(rail), control_(control), thread_([this, oversubscribed] { run(oversubscribed); }) {}

void Proxy::stop() {
  if (!thread_.joinable()) return;
  stopping_ = true;
  wake();
  thread_.join();
}

bool Proxy::poll_inline() {
  stood_in_.store(true, std::memory_order_relaxed);
  return step();
}

bool Proxy::step() {
  const std::unique_lock lock(stepping_, std::try_to_lock);
  if (!lock) return false;
  try {
    const Clock::time_point now = Clock::now();
    const bool moved = control_ != nullptr && control_->step(now);
    return rail_.step(now) || moved;
  } catch (const Error& error) {
    job_.fail(error.what());
  } catch (...) {  // from the flush policy, or memory has run out
    job_.fail(text("an exception in a proxy: ", current_exception_text()));
  }
  return true;
}

void Proxy::run(bool oversubscribed) {
  pthread_setname_np(pthread_self(), "scree-proxy");
  Backoff backoff(oversubscribed);
  StandbyPeriod standby(std::chrono::milliseconds(4));
  while (!stopping_) {
    if (stood_in_.load(std::memory_order_relaxed)) {
      stood_in_.store(false, std::memory_order_relaxed);
      doorbell_.sleep(standby.next());
      continue;
    }
    standby.reset();
    if (step()) {
      backoff.reset();
    } else {
      backoff.pause(&doorbell_);
    }
  }
}

}  // namespace scree::detail
