// These wrappers check calls of the CUDA runtime, own their handles, and select the right GPU.
#pragma once

#include <cuda_runtime_api.h>

#include <cstring>

#include "host/base/text.hpp"

namespace scree::detail {

inline std::string error_name(cudaError_t error) {
  return text(cudaGetErrorString(error), " (", cudaGetErrorName(error), ")");
}

inline void check(cudaError_t error, const char* what) {
  if (error == cudaSuccess) return;
  cudaGetLastError();  // It is reported here, and must not be blamed on a later launch.
  throw Error(text("CUDA failed ", what, ": ", error_name(error)));
}

/// Takes the result of a query of a stream or an event, and returns whether its work has ended.
inline bool has_ended(cudaError_t state, const char* what) {
  if (state != cudaErrorNotReady) check(state, what);
  if (cudaPeekAtLastError() == cudaErrorNotReady) cudaGetLastError();  // The user's check must not find it.
  return state == cudaSuccess;
}

inline bool may_come_from_launch(cudaError_t error) {
  return error == cudaErrorInvalidConfiguration || error == cudaErrorInvalidValue ||
         error == cudaErrorLaunchOutOfResources || error == cudaErrorInvalidDeviceFunction ||
         error == cudaErrorNoKernelImageForDevice || error == cudaErrorUnsupportedPtxVersion ||
         error == cudaErrorInvalidResourceHandle || error == cudaErrorCooperativeLaunchTooLarge;
}

using StreamHandle = Handle<CUstream_st, cudaStreamDestroy>;
using EventHandle = Handle<CUevent_st, cudaEventDestroy>;
using GpuMemory = Handle<void, cudaFree>;
using PinnedMemory = Handle<void, cudaFreeHost>;

inline StreamHandle make_stream(unsigned flags, int priority = 0) {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithPriority(&stream, flags, priority), "to create a stream");
  return StreamHandle(stream);
}

inline EventHandle make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "to create an event");
  return EventHandle(event);
}

/// Returns zeroed memory.
inline PinnedMemory pin(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaHostAlloc(&memory, bytes, cudaHostAllocMapped),
        text("to pin ", size_text(static_cast<double>(bytes)), " of memory").c_str());
  return PinnedMemory(std::memset(memory, 0, bytes));
}

/// Sets up the calling thread for Scree's calls of CUDA, and afterwards puts back what the program had.
///
/// It selects the PE's GPU. It also relaxes the capture mode, because in the default mode a query or an
/// allocation on any thread ruins a graph that the program is capturing.
class CudaScope {
 public:
  explicit CudaScope(int device) noexcept : device_(device), before_(device) {
    cudaGetDevice(&before_);
    // CUDA reports GPU 0 for a thread that has chosen none. Such a thread keeps the PE's GPU: it may go on to
    // launch on the epoch's stream, and selecting GPU 0 would create a context there.
    thread_local bool has_chosen = false;
    if (!std::exchange(has_chosen, true) && before_ == 0) before_ = device;
    cudaSetDevice(device);  // If this fails, so does the call that follows, which is checked.
    cudaThreadExchangeStreamCaptureMode(&mode_);
  }
  CudaScope(const CudaScope&) = delete;
  CudaScope& operator=(const CudaScope&) = delete;
  ~CudaScope() {
    cudaThreadExchangeStreamCaptureMode(&mode_);
    if (before_ != device_) cudaSetDevice(before_);
  }

 private:
  int device_, before_;
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

}  // namespace scree::detail
