// A proxy is the thread that steps a rail. If it has no core of its own, waiting threads take its steps.
#pragma once

#include <functional>
#include <thread>

#include "host/base/backoff.hpp"

namespace scree::detail {

class Proxy {
 public:
  /// `step` returns whether anything moved, and does not throw. One thread at a time calls it.
  Proxy(std::function<bool()> step, bool oversubscribed);

  /// Steps on the caller's thread. The proxy's own stays asleep for as long as such calls keep coming.
  bool poll_inline();
  void wake() { doorbell_.ring(); }
  /// Ends the thread. After that, poll_inline() is the way to move the rail.
  void stop() { thread_ = {}; }

 private:
  void run(const std::stop_token& stop, bool oversubscribed);
  bool try_step();

  const std::function<bool()> step_;
  std::mutex stepping_;
  Doorbell doorbell_;
  std::atomic<bool> polled_inline_ = false;
  std::jthread thread_;
};

}  // namespace scree::detail
