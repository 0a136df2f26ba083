// Keeps an open epoch moving while the host thread is elsewhere, say in MPI_Barrier, and no kernel is
// helping. It is a thread of its own because it calls CUDA, which a proxy never may.
#pragma once

#include "runtime/backend/backend.hpp"

namespace scree::detail {

class Backstop {
 public:
  /// While one exists the host thread serves the inboxes itself.
  class Attended {
   public:
    explicit Attended(Backstop& backstop) : backstop_(backstop) { ++backstop_.attended_; }
    Attended(const Attended&) = delete;
    Attended& operator=(const Attended&) = delete;
    ~Attended() { --backstop_.attended_; }

   private:
    Backstop& backstop_;
  };

  Backstop(Fabric& fabric, Device& device) : fabric_(fabric), device_(device), thread_([this] { run(); }) {}
  ~Backstop();

  /// Tells the thread to end. Returns false if it is stuck in a call of CUDA, behind a kernel that a failure
  /// has not ended. Then neither this object nor the fabric and the device may ever be destroyed.
  bool stop();

  void epoch_opened();
  void epoch_closed() { open_ = false; }

 private:
  void run();
  void serve();
  void check_kernels();
  bool needed() const { return open_ && attended_ == 0 && !stopping_ && !fabric_.job().failed(); }

  Fabric& fabric_;
  Device& device_;
  Doorbell doorbell_;
  Clock::time_point last_check_;
  std::atomic<int> attended_ = 0;
  std::atomic<bool> open_ = false, dormant_ = false, stopping_ = false, stopped_ = false;
  std::thread thread_;
};

}  // namespace scree::detail
