#include "tools/bench/gpu/cuda.hpp"

#include "tools/bench/gpu/gpu.hpp"

namespace scree::bench::gpu {

void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  cudaGetLastError();  // It is reported here, and must not be blamed on a later launch.
  throw Error(text("CUDA failed: ", cudaGetErrorString(error), " (", cudaGetErrorName(error), ')'));
}

int device_count() {
  int count = 0;
  check(cudaGetDeviceCount(&count));
  return count;
}

bool are_peers(int device, int other) {
  int there = 0, back = 0;
  check(cudaDeviceCanAccessPeer(&there, device, other));
  check(cudaDeviceCanAccessPeer(&back, other, device));
  return there != 0 && back != 0;
}

std::shared_ptr<void> allocate_pinned(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaHostAlloc(&memory, bytes, cudaHostAllocMapped));
  return {std::memset(memory, 0, bytes), cudaFreeHost};
}

std::shared_ptr<void> allocate_on_device(std::size_t bytes) {
  void* raw = nullptr;
  check(cudaMalloc(&raw, bytes));
  std::shared_ptr<void> memory(raw, cudaFree);
  const Queue queue;
  queue.clear(raw, bytes);
  queue.wait();
  return memory;
}

void copy_now(void* to, const void* from, std::size_t bytes) {
  const Queue queue;
  queue.copy(to, from, bytes);
  queue.wait();
}

Queue::Queue() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  stream_ = {stream, cudaStreamDestroy};
}

void Queue::copy(void* to, const void* from, std::size_t bytes) const {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_.get()));
}

void Queue::clear(void* memory, std::size_t bytes) const {
  check(cudaMemsetAsync(memory, 0, bytes, stream_.get()));
}

bool Queue::idle() const {
  const cudaError_t state = cudaStreamQuery(stream_.get());
  if (state != cudaErrorNotReady) check(state);
  cudaGetLastError();  // The next check must not find "not ready" as an error.
  return state == cudaSuccess;
}

void Queue::wait() const { check(cudaStreamSynchronize(stream_.get())); }

OnDevice::OnDevice(int device) {
  check(cudaGetDevice(&before_));
  check(cudaSetDevice(device));
}

OnDevice::~OnDevice() { cudaSetDevice(before_); }

PeerAccess::PeerAccess(int device, int other) : device_(device), other_(other) {
  const OnDevice current(device);
  check(cudaDeviceEnablePeerAccess(other, 0));
}

PeerAccess::~PeerAccess() {
  int before = 0;
  cudaGetDevice(&before);
  cudaSetDevice(device_);
  cudaDeviceDisablePeerAccess(other_);
  cudaSetDevice(before);
}

}  // namespace scree::bench::gpu
