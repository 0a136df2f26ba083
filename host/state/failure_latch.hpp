// Keeps the first failure of the job, whichever thread meets it, and raises the abort flag that ends the
// kernels' waits. It never throws: the host thread learns of the failure through the runtime's Failures.
#pragma once

#include <mutex>
#include <optional>

#include <scree/wire/shared_memory.hpp>

#include "host/state/epoch_gate.hpp"

namespace scree::detail {

struct Failure {
  std::string message;
  /// This is the first collective that cannot complete. A PE that is still in an earlier one finishes it, so
  /// that all PEs throw from the same call.
  u64 position = 0;
  bool announce = true;  // It is false only for a PE that went while the job was ending anyway.
  std::optional<u32> lost = std::nullopt;  // This names the PE that is gone, if that is the cause.
  Clock::time_point noticed = Clock::now();
};

class FailureLatch {
 public:
  /// A PE waits this long for others once the job has failed.
  static constexpr Clock::duration kGrace = std::chrono::milliseconds(1500);

  FailureLatch(u32 pe, const EpochGate& epochs) : pe_(pe), epochs_(epochs) {}

  /// Gives it the memory that it shares with kernels. This comes before any other thread starts.
  void watch(PeMemory& memory) { memory_ = &memory; }

  /// Fails the job for a cause on this PE.
  void fail(const std::string& cause);
  void fail(Failure failure);
  /// Fails the job if a kernel has reported a fault.
  void check_device();

  bool failed() const { return failed_.load(std::memory_order_acquire); }
  /// Says whether the job has failed in a way that the host thread must no longer wait out.
  bool halted() const { return failed() && (reached(epochs_.position(), failure_.position) || !in_grace()); }
  // These two may be called only after failed().
  const Failure& failure() const { return failure_; }
  bool in_grace() const { return Clock::now() - failure_.noticed < kGrace; }

 private:
  const u32 pe_;
  const EpochGate& epochs_;
  PeMemory* memory_ = nullptr;
  std::mutex mutex_;
  Failure failure_;
  std::atomic<bool> failed_ = false;
};

/// Puts "scree: PE 2: " before a cause.
std::string error_text(u32 pe, const std::string& cause);
std::string describe(const Fault& fault);

/// Host code has misused a ref, in a call that has no context through which to fail the job.
struct RefMisuse : Error {
  RefMisuse(u32 pe, const std::string& words) : Error(error_text(pe, words)), cause(words) {}

  std::string cause;
};

}  // namespace scree::detail
