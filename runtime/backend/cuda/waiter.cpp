#include "runtime/backend/cuda/waiter.hpp"

#include <pthread.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <map>
#include <thread>

namespace scree::detail {
namespace {

using namespace std::chrono_literals;

/// A kernel outlives the Runtime that gave up on it, so these are facts about the process.
struct OverdueCalls {
  struct OnGpu {
    int calls = 0;
    std::vector<std::function<void()>> releases;
  };

  std::mutex mutex;
  std::condition_variable returned;
  std::map<int, OnGpu> gpus;
  int total = 0;
  bool exiting = false;
};

/// It is never destroyed, because an overdue call may return while the process exits.
OverdueCalls& overdue_calls() {
  static auto* calls = new OverdueCalls;
  return *calls;
}

/// Exit handlers and static destructors, CUDA's among them, may wait for the kernel too. They get some time,
/// and then the process ends with the status that it was going to have.
void limit_exit(int status, void* /*unused*/) {
  OverdueCalls& overdue = overdue_calls();
  {
    const std::lock_guard lock(overdue.mutex);
    if (overdue.total == 0 || std::exchange(overdue.exiting, true)) return;
  }
  std::cout.flush();
  std::thread([status] {
    std::this_thread::sleep_for(2s);
    std::fputs("scree: warning: the exit handlers were cut short, because a kernel is still running\n",
               stderr);
    // Flushing waits for any thread that is in the middle of reading a file, so it has a limit too.
    std::thread([status] {
      std::fflush(nullptr);
      _exit(status);
    }).detach();
    std::this_thread::sleep_for(500ms);
    _exit(status);
  }).detach();
}

/// The last overdue call on a GPU to return releases what has piled up behind it.
void end_overdue_call(int device, std::unique_lock<std::mutex>& lock) {
  OverdueCalls& overdue = overdue_calls();
  OverdueCalls::OnGpu& gpu = overdue.gpus[device];
  while (gpu.calls == 1 && !gpu.releases.empty() && !overdue.exiting) {
    const auto releases = std::exchange(gpu.releases, {});
    lock.unlock();
    for (const auto& release : releases) release();
    lock.lock();
  }
  --gpu.calls, --overdue.total;
}

}  // namespace

bool CudaWaiter::call(const std::function<void()>& blocking, bool impatient) const {
  enum class State { awaited, returned, overdue };
  OverdueCalls& overdue = overdue_calls();
  const auto state = std::make_shared<State>(State::awaited);
  const auto make_call = [&overdue, state, blocking, device = device_] {
    pthread_setname_np(pthread_self(), "scree-cuda-call");
    const CudaScope scope(device);
    blocking();
    std::unique_lock lock(overdue.mutex);
    if (std::exchange(*state, State::returned) == State::overdue) end_overdue_call(device, lock);
    overdue.returned.notify_all();
  };
  std::thread thread;
  try {
    thread = std::thread(make_call);
  } catch (const std::system_error&) {
    if (failed()) return false;
    const CudaScope scope(device_);
    blocking();
    return true;
  }

  std::unique_lock lock(overdue.mutex);
  const auto has_returned = [&] { return *state == State::returned; };
  while (!impatient && !failed() && !overdue.returned.wait_for(lock, 20ms, has_returned)) {
  }
  if (overdue.returned.wait_for(lock, kPatience, has_returned)) {
    lock.unlock();
    thread.join();
    return true;
  }
  *state = State::overdue;
  ++overdue.gpus[device_].calls, ++overdue.total;
  lock.unlock();
  thread.detach();
  on_exit(limit_exit, nullptr);  // Handlers run in reverse order, so this one precedes CUDA's.
  return false;
}

bool CudaWaiter::await_kernels() const {
  return !overdue() && call([] { cudaDeviceSynchronize(); });
}

void CudaWaiter::release_by(const std::function<void()>& destroy) const noexcept {
  // A thread that is stuck in cudaFree may hold up other calls, such as those that read the arrays.
  if (failed()) await_kernels();
  {
    const std::lock_guard lock(overdue_calls().mutex);
    OverdueCalls::OnGpu& gpu = overdue_calls().gpus[device_];
    if (gpu.calls != 0) return gpu.releases.push_back(destroy);
  }
  // An exception on its way out fails the job only when it reaches the Runtime, so it has to get there.
  call(destroy, std::uncaught_exceptions() > 0);
}

bool CudaWaiter::overdue(Clock::duration wait) const {
  OverdueCalls& overdue = overdue_calls();
  std::unique_lock lock(overdue.mutex);
  return !overdue.returned.wait_for(lock, wait, [&] { return overdue.gpus[device_].calls == 0; });
}

}  // namespace scree::detail
