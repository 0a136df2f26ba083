// The thread that steps a rail.
#pragma once

#include <thread>

#include "host/base/backoff.hpp"
#include "host/proxy/control_plane.hpp"
#include "host/proxy/rail.hpp"

namespace scree::detail {

class Proxy {
 public:
  /// `control` is null but for rail 0.
  Proxy(JobState& job, Rail& rail, ControlPlane* control, bool oversubscribed);
  ~Proxy() { stop(); }

  /// Steps the rail on the caller's thread, which has no core to spare for the proxy's. That one stays asleep
  /// for as long as such calls keep coming.
  bool poll_inline();
  void wake() { doorbell_.ring(); }

  /// Ends the thread. After that, step() is the way to move the rail.
  void stop();
  /// Returns whether anything moved; false also if another thread is in a step.
  bool step();

 private:
  void run(bool oversubscribed);

  JobState& job_;
  Rail& rail_;
  ControlPlane* control_;
  std::mutex stepping_;
  Doorbell doorbell_;
  std::atomic<bool> stood_in_ = false, stopping_ = false;
  std::thread thread_;
};

}  // namespace scree::detail
