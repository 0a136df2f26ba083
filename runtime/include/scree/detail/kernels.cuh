// A kernel is made for each loop's body and for each set of handlers, and registered so that it loads early.
#pragma once

#include <cuda_runtime.h>

#include <scree/detail/local_kernels.cuh>

namespace scree::detail {

template <class Ctx, class Body>
__global__ void __launch_bounds__(kLoopThreads)
    run_loop(Ctx ctx, Body body, std::size_t iterations, const GpuState* gpu) {
#ifdef __CUDA_ARCH__
  // The abort flag is a read of the L2 cache, so a warp looks at it only after so many clock ticks.
  constexpr u32 kTicksBetweenLooks = 1 << 16;
  const std::size_t stride = std::size_t{gridDim.x} * kLoopThreads;
  sender_of(ctx).begin_loop();
  u32 looked = clock_ticks() - kTicksBetweenLooks;
  for (std::size_t first = std::size_t{blockIdx.x} * kLoopThreads; first < iterations; first += stride) {
    const bool due = clock_ticks() - looked >= kTicksBetweenLooks;
    if (due) looked = clock_ticks();
    // The vote also brings the warp's lanes together for each iteration.
    if (__all_sync(~0U, !due || !aborted(gpu)) == 0) break;
    if (first + threadIdx.x < iterations) body(ctx, first + threadIdx.x);
  }
  sender_of(ctx).end_loop();
#endif
}

template <class... Handlers>
__global__ void __launch_bounds__(kDrainThreads) drain_inboxes(GpuState* gpu, u32 closed_epochs) {
#ifdef __CUDA_ARCH__
  drain<Handlers...>(gpu, closed_epochs);
#endif
}

inline int load_kernel(const void* entry, std::size_t* shared_bytes) {
  cudaFuncAttributes attributes{};
  const cudaError_t error = cudaFuncGetAttributes(&attributes, entry);
  if (error != cudaSuccess) cudaGetLastError();  // The program's next check must not find it.
  *shared_bytes = attributes.sharedSizeBytes;
  return error;
}

inline int launch_kernel(const void* entry, unsigned blocks, unsigned threads, unsigned shared_bytes,
                         void** arguments, cudaStream_t stream) {
  return cudaLaunchKernel(entry, dim3(blocks), dim3(threads), arguments, shared_bytes, stream);
}

template <class... Parameters>
Kernel describe_kernel(void (*entry)(Parameters...)) {
  return {reinterpret_cast<const void*>(entry), load_kernel, launch_kernel};
}

// Each file has its own registrations, because nvcc may give it its own copy of a kernel. nvcc 12.0 ignores
// `static` on a variable template.
namespace {
template <class... Handlers>
const KernelRegistration kRegisteredDrain{describe_kernel(&drain_inboxes<Handlers...>)};
template <class Ctx, class Body>
const KernelRegistration kRegisteredLoop{describe_kernel(&run_loop<Ctx, Body>)};
template <class Body>
const KernelRegistration kRegisteredLocal{describe_kernel(&run_local_loop<Body>)};
template <class T, class Term>
const KernelRegistration kRegisteredReduction{describe_kernel(&run_reduction<T, Term>)};
template <class T, class Term>
const KernelRegistration kRegisteredWithin{describe_kernel(&scan_within_blocks<T, Term>)};
template <class T, class Term>
const KernelRegistration kRegisteredAcross{describe_kernel(&scan_across_blocks<T, Term>)};
}  // namespace

/// Naming a registration instantiates it. It is constructed when the program or library starts.
struct CudaCompiler {
  template <class... Handlers>
  static Kernel drain_kernel() {
    static_cast<void>(&kRegisteredDrain<Handlers...>);
    return describe_kernel(&drain_inboxes<Handlers...>);
  }
  template <class Ctx, class Body>
  static Kernel loop_kernel() {
    static_cast<void>(&kRegisteredLoop<Ctx, Body>);
    return describe_kernel(&run_loop<Ctx, Body>);
  }
  template <class Body>
  static Kernel local_kernel() {
    static_cast<void>(&kRegisteredLocal<Body>);
    return describe_kernel(&run_local_loop<Body>);
  }
  template <class T, class Term>
  static Kernel reduce_kernel() {
    static_cast<void>(&kRegisteredReduction<T, Term>);
    return describe_kernel(&run_reduction<T, Term>);
  }
  template <class T, class Term>
  static std::pair<Kernel, Kernel> scan_kernels() {
    static_cast<void>(&kRegisteredWithin<T, Term>), static_cast<void>(&kRegisteredAcross<T, Term>);
    return {describe_kernel(&scan_within_blocks<T, Term>), describe_kernel(&scan_across_blocks<T, Term>)};
  }
  /// On the host, calling a __device__ lambda would silently do nothing.
  template <class Body>
  static constexpr bool kIsForGpusOnly = __nv_is_extended_device_lambda_closure_type(Body);
  /// A kernel is given a lambda as its bytes, although on the host it has a copy constructor.
  template <class Handler>
  static constexpr bool kCopiesAsBytes = std::is_trivially_copyable_v<Handler> ||
                                         __nv_is_extended_host_device_lambda_closure_type(Handler);
};

}  // namespace scree::detail
