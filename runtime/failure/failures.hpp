// The only place that throws a job's failure to the program. Any thread records a failure in the
// FailureLatch; the host thread comes here to be thrown it.
#pragma once

#include "host/base/lineage.hpp"
#include "host/engine/engine.hpp"
#include "runtime/failure/watchdog.hpp"

namespace scree::detail {

class Failures {
 public:
  /// `await_kernels` is as Memory::await_kernels. It is empty on a backend whose kernels cannot get stuck.
  Failures(FailureLatch& latch, Engine& engine, Rendezvous& rendezvous, std::function<bool()> await_kernels);

  /// Throws the failure that the latch holds, once the other PEs have heard of it.
  [[noreturn]] void throw_failure();
  void throw_if_failed() {
    if (latch_.halted()) throw_failure();
  }
  /// Says whether the host thread has been thrown the failure.
  bool thrown() const { return thrown_; }

  /// Fails the job on every PE, and throws.
  [[noreturn]] void abort_job(const std::string& cause);
  /// Runs `call`, and makes an Error from it the job's failure.
  template <class Function>
  auto guard(Function call) {
    try {
      return call();
    } catch (const Error& error) {
      abort_job(error.what());
    }
  }

  /// Throws InputError for a call of this PE alone, and leaves the job running.
  [[noreturn]] void reject(const std::string& cause);
  /// Fails the job because an exception has left `scope`. The other PEs are also told the last rejection.
  void exception_left(const char* scope);

  /// Says whether this process was forked from the PE. It then has the PE's objects without their threads.
  bool forked() const { return lineage_.forked(); }
  void require_own_process() const;

  bool await_kernels() const { return !await_kernels_ || await_kernels_(); }
  void start_watchdog() {
    if (await_kernels_) watchdog_.emplace(pe_, latch_);
  }
  void stop_watchdog() { watchdog_.reset(); }

 private:
  const u32 pe_;
  FailureLatch& latch_;
  Engine& engine_;
  Rendezvous& rendezvous_;
  const std::function<bool()> await_kernels_;
  const Lineage lineage_;
  std::optional<Watchdog> watchdog_;
  bool thrown_ = false;
  std::string last_rejection_;
};

}  // namespace scree::detail
