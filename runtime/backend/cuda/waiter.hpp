// Lets the host thread wait for the GPU without being caught behind a kernel that never ends.
//
// Scree's own waits on the GPU watch the abort flag, but a kernel may be stuck elsewhere: at a barrier whose
// other threads have ended, or in another library that waits for a lost PE. Nothing stops such a kernel short
// of the process's end, and many CUDA calls wait for it. So the host thread polls where CUDA has a query, and
// has another thread make the call where it has none. While the job is well it waits for as long as it takes.
// Once the job has failed it gives up after a second, and a call that it leaves behind is *overdue*.
#pragma once

#include <functional>
#include <tuple>

#include "host/base/backoff.hpp"
#include "host/state/failure_latch.hpp"
#include "runtime/backend/cuda/calls.hpp"

namespace scree::detail {

class CudaWaiter {
 public:
  static constexpr Clock::duration kPatience = std::chrono::seconds(1);

  CudaWaiter(int device, const FailureLatch& latch) : device_(device), latch_(latch) {}

  bool oversubscribed = true;  // This is for its Backoff, and is set once the start-up knows.
  bool failed() const { return latch_.failed(); }

  /// Polls `done`, and returns false if it gives up.
  template <class Done>
  bool until(Done done, Clock::duration patience = kPatience) const {
    std::optional<Clock::time_point> deadline;
    for (Backoff backoff(oversubscribed); !done(); backoff.pause()) {
      if (!failed()) continue;
      if (!deadline) deadline = Clock::now() + patience;
      if (Clock::now() > *deadline) return done();
    }
    return true;
  }

  /// Stands for cudaStreamSynchronize, but returns cudaErrorNotReady if it gives up.
  cudaError_t await_stream(cudaStream_t stream) const {
    cudaError_t state = cudaSuccess;
    until([&] { return (state = cudaStreamQuery(stream)) != cudaErrorNotReady; });
    return state;
  }

  /// Makes a call that may wait for every kernel, and returns false if it gives up. The call then goes on, so
  /// it must own all that it uses.
  bool call(const std::function<void()>& blocking) const { return call(blocking, false); }

  /// Returns whether all kernels on the GPU have ended. It does not wait while a call is overdue.
  bool await_kernels() const;

  /// Destroys CUDA's handles, which waits for every kernel. Behind an overdue call that is left until the
  /// call returns, and so they leak if it never does.
  template <class... Handles>
  void release(Handles... handles) const noexcept {
    auto* all = std::make_unique<std::tuple<Handles...>>(std::move(handles)...).release();
    release_by([all] { delete all; });
  }

  /// Says whether a call on this GPU is still overdue after `wait`, whichever Runtime of the process made it.
  bool overdue(Clock::duration wait = {}) const;

 private:
  bool call(const std::function<void()>& blocking, bool impatient) const;
  void release_by(const std::function<void()>& destroy) const noexcept;

  const int device_;
  const FailureLatch& latch_;
};

[[noreturn]] inline void give_up(const char* what) {
  throw Error(text("CUDA is unable ", what, ", because the job has failed and a kernel is still running"));
}

}  // namespace scree::detail
