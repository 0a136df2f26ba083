// Wraps the CUDA runtime, with errors as exceptions and an owner for each handle.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>

#include "tools/bench/run.hpp"

namespace scree::bench::gpu {

void check(cudaError_t error);

/// Returns zeroed memory of the current device.
std::shared_ptr<void> allocate_on_device(std::size_t bytes);
/// Copies between any two kinds of memory, and returns once that is complete.
void copy_now(void* to, const void* from, std::size_t bytes);

inline unsigned blocks_for(u64 threads, unsigned block) {
  return static_cast<unsigned>((threads + block - 1) / block);
}

/// This is a stream of the current device.
class Queue {
 public:
  Queue();

  void copy(void* to, const void* from, std::size_t bytes) const;
  void clear(void* memory, std::size_t bytes) const;
  /// Whether all its work has ended.
  bool idle() const;
  void wait() const;

  struct Shape {
    unsigned blocks, threads;
    std::size_t shared_bytes = 0;
  };

  template <class... Parameters>
  void launch(void (*kernel)(Parameters...), Shape shape,
              std::type_identity_t<Parameters>... arguments) const {
    void* addresses[] = {&arguments...};
    check(cudaLaunchKernel(reinterpret_cast<const void*>(kernel), shape.blocks, shape.threads, addresses,
                           shape.shared_bytes, stream_.get()));
  }

  /// Launches a kernel, waits for it, and returns the seconds that both took.
  template <class... Parameters>
  double time(void (*kernel)(Parameters...), Shape shape,
              std::type_identity_t<Parameters>... arguments) const {
    return seconds_of([&] {
      launch(kernel, shape, arguments...);
      wait();
    });
  }

 private:
  std::shared_ptr<CUstream_st> stream_;
};

/// Makes a device current for a while.
class OnDevice {
 public:
  explicit OnDevice(int device);
  OnDevice(const OnDevice&) = delete;
  OnDevice& operator=(const OnDevice&) = delete;
  ~OnDevice();

 private:
  int before_ = 0;
};

/// Lets `device` reach the memory of `other` for a while.
class PeerAccess {
 public:
  PeerAccess(int device, int other);
  PeerAccess(const PeerAccess&) = delete;
  PeerAccess& operator=(const PeerAccess&) = delete;
  ~PeerAccess();

 private:
  int device_, other_;
};

/// Copies `bytes`, a multiple of 8, by a kernel's loads and stores.
void copy_by_kernel(const Queue& queue, void* to, const void* from, std::size_t bytes);

}  // namespace scree::bench::gpu
