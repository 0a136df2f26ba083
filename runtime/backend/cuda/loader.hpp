// Loads kernels ahead of their launches. CUDA loads a kernel at its first use and may then wait for all that
// are running, which within an epoch may in turn be waiting for the host thread.
#pragma once

#include "runtime/backend/cuda/calls.hpp"
#include "runtime/backend/cuda/registry.hpp"
#include "runtime/backend/cuda/waiter.hpp"

namespace scree::detail {

class CudaLoader {
 public:
  explicit CudaLoader(const CudaWaiter& waiter) : waiter_(waiter) {}

  /// Loads every kernel that is registered by now.
  void load_all() {
    seen_ = last_kernel_registration();
    loaded_.merge(load_registered_kernels(0));
  }

  /// Loads the kernels of the libraries that have been opened since the last load.
  void catch_up() {
    const u64 after = std::exchange(seen_, last_kernel_registration());
    if (after == seen_) return;
    // A new library may lie where a closed one did.
    for (const auto& [entry, shared_bytes] : result_of([after] { return load_registered_kernels(after); }))
      loaded_[entry] = shared_bytes;
  }

  /// Returns the static shared memory of a kernel that is about to be used. Throws if it cannot be loaded.
  std::size_t require(const Kernel& kernel) {
    if (const auto found = loaded_.find(kernel.entry); found != loaded_.end()) return found->second;
    const auto [error, shared_bytes] = result_of([kernel] {
      std::size_t bytes = 0;
      const int status = kernel.load(kernel.entry, &bytes);
      return std::pair(status, bytes);
    });
    check(static_cast<cudaError_t>(error), "to load a kernel (see CMAKE_CUDA_ARCHITECTURES)");
    return loaded_[kernel.entry] = shared_bytes;
  }

 private:
  template <class Load>
  std::invoke_result_t<Load> result_of(Load load) const {
    const auto result = std::make_shared<std::invoke_result_t<Load>>();
    if (!waiter_.call([result, load] { *result = load(); }))
      throw Error("CUDA cannot load a kernel, because another is still running");
    return *result;
  }

  const CudaWaiter& waiter_;
  LoadedKernels loaded_;
  u64 seen_ = 0;
};

}  // namespace scree::detail
