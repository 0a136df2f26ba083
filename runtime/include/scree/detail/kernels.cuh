// The two kernels of the runtime, made for each loop body and each set of handlers.
#pragma once

#include <cuda_runtime.h>

#include <scree/detail/code.hpp>

namespace scree::detail {

template <class Ctx, class Body>
__global__ void __launch_bounds__(kLoopThreads)
    run_loop(Ctx ctx, Body body, std::size_t iterations, const GpuState* gpu) {
#ifdef __CUDA_ARCH__
  const std::size_t stride = std::size_t{gridDim.x} * kLoopThreads;
  for (std::size_t i = std::size_t{blockIdx.x} * kLoopThreads + threadIdx.x; i < iterations && !aborted(gpu);
       i += stride) {
    body(ctx, i);
  }
#endif
}

template <class... Handlers>
__global__ void __launch_bounds__(kDrainThreads) drain_inboxes(GpuState* gpu) {
#ifdef __CUDA_ARCH__
  drain<Handlers...>(gpu);
#endif
}

struct CudaCompiler {
  template <class... Handlers>
  static Kernel drain_kernel() {
    return describe(&drain_inboxes<Handlers...>);
  }
  template <class Ctx, class Body>
  static Kernel loop_kernel() {
    return describe(&run_loop<Ctx, Body>);
  }

 private:
  static int load(const void* entry) {
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, entry);
  }
  static int launch(const void* entry, unsigned blocks, unsigned threads, void** arguments,
                    cudaStream_t stream) {
    return cudaLaunchKernel(entry, dim3(blocks), dim3(threads), arguments, 0, stream);
  }
  template <class... Parameters>
  static Kernel describe(void (*entry)(Parameters...)) {
    return {reinterpret_cast<const void*>(entry), load, launch};
  }
};

}  // namespace scree::detail
