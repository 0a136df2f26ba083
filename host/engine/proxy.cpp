#include "host/engine/proxy.hpp"

#include <pthread.h>

namespace scree::detail {

Proxy::Proxy(std::function<bool()> step, bool oversubscribed)
    : step_(std::move(step)),
      thread_([this, oversubscribed](const std::stop_token& stop) { run(stop, oversubscribed); }) {}

bool Proxy::poll_inline() {
  polled_inline_.store(true, std::memory_order_relaxed);
  return try_step();
}

bool Proxy::try_step() {
  const std::unique_lock lock(stepping_, std::try_to_lock);
  return lock && step_();
}

void Proxy::run(const std::stop_token& stop, bool oversubscribed) {
  pthread_setname_np(pthread_self(), "scree-proxy");
  const std::stop_callback wake_to_stop(stop, [this] { wake(); });
  Backoff backoff(oversubscribed);
  StandbyPeriod standby(std::chrono::milliseconds(4));
  while (!stop.stop_requested()) {
    if (polled_inline_.load(std::memory_order_relaxed)) {
      polled_inline_.store(false, std::memory_order_relaxed);
      doorbell_.sleep(standby.next());
    } else {
      standby.reset();
      backoff.after(try_step(), &doorbell_);
    }
  }
}

}  // namespace scree::detail
