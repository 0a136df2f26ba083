#include "runtime/backend/cuda/registry.hpp"

#include <condition_variable>
#include <map>
#include <mutex>

namespace scree::detail {
namespace {

struct KernelRegistry {
  struct Entry {
    Kernel kernel;
    int loaders = 0;
  };

  std::mutex mutex;
  std::condition_variable loaded;
  std::map<u64, Entry> entries;
  u64 last = 0;
};

/// It is never destroyed, because registrations end in static destructors.
KernelRegistry& kernel_registry() {
  static auto* registry = new KernelRegistry;
  return *registry;
}

}  // namespace

KernelRegistration::KernelRegistration(const Kernel& kernel) noexcept {
  KernelRegistry& registry = kernel_registry();
  const std::lock_guard lock(registry.mutex);
  number_ = ++registry.last;
  registry.entries[number_].kernel = kernel;
}

KernelRegistration::~KernelRegistration() {
  KernelRegistry& registry = kernel_registry();
  std::unique_lock lock(registry.mutex);
  // The library's code must stay mapped while another thread is loading from it.
  registry.loaded.wait(lock, [&] { return registry.entries[number_].loaders == 0; });
  registry.entries.erase(number_);
}

u64 last_kernel_registration() {
  const std::lock_guard lock(kernel_registry().mutex);
  return kernel_registry().last;
}

LoadedKernels load_registered_kernels(u64 after) {
  KernelRegistry& registry = kernel_registry();
  LoadedKernels loaded;
  std::unique_lock lock(registry.mutex);
  for (auto at = registry.entries.upper_bound(after); at != registry.entries.end(); ++at) {
    KernelRegistry::Entry& entry = at->second;
    ++entry.loaders;
    // Loading under the lock could deadlock: CUDA may dlopen its compiler, and a library that is registering
    // a kernel holds dlopen's lock.
    lock.unlock();
    std::size_t shared_bytes = 0;
    if (entry.kernel.load(entry.kernel.entry, &shared_bytes) == 0) loaded[entry.kernel.entry] = shared_bytes;
    lock.lock();
    --entry.loaders;
    registry.loaded.notify_all();
  }
  return loaded;
}

}  // namespace scree::detail
