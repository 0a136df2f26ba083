// These kernels run the loops that send no messages.
#pragma once

#include <scree/detail/code.hpp>

namespace scree::detail {

template <class Body>
__global__ void __launch_bounds__(kLoopThreads)
    run_local_loop(Body body, std::size_t iterations, void* /*partials*/) {
  const std::size_t stride = std::size_t{gridDim.x} * kLoopThreads;
  for (std::size_t i = std::size_t{blockIdx.x} * kLoopThreads + threadIdx.x; i < iterations; i += stride)
    body(i);
}

/// Terms are combined in an order that depends only on their number, so a sum has the same bits in every run.
template <class T, class Term>
__global__ void __launch_bounds__(kLoopThreads)
    run_reduction(Reduction<T, Term> reduction, std::size_t iterations, T* partials) {
  __shared__ T parts[kLoopThreads];
  const std::size_t stride = std::size_t{gridDim.x} * kLoopThreads;
  T own = reduction.identity;
  for (std::size_t i = std::size_t{blockIdx.x} * kLoopThreads + threadIdx.x; i < iterations; i += stride)
    own = reduced<T>(reduction.op, own, reduction.term(i));
  parts[threadIdx.x] = own;
  for (unsigned half = kLoopThreads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) parts[threadIdx.x] = own = reduced(reduction.op, own, parts[threadIdx.x + half]);
  }
  if (threadIdx.x == 0) partials[blockIdx.x] = own;
}

/// In a scan each block has one stretch of the iterations, which begins at the returned one.
__device__ inline std::size_t stretch_start(std::size_t iterations, unsigned block) {
  return lesser(iterations, (iterations / gridDim.x + 1) * block);
}

/// Each block scans its stretch, a thread for each term at a time, and leaves its total as a partial result.
template <class T, class Term>
__global__ void __launch_bounds__(kLoopThreads)
    scan_within_blocks(Scan<T, Term> scan, std::size_t iterations, T* partials) {
  __shared__ T parts[kLoopThreads];
  const std::size_t end = stretch_start(iterations, blockIdx.x + 1);
  T total = 0;
  for (std::size_t first = stretch_start(iterations, blockIdx.x); first < end; first += kLoopThreads) {
    const std::size_t i = first + threadIdx.x;
    T own = i < end ? static_cast<T>(scan.term(i)) : T{0};
    for (unsigned distance = 1;; distance *= 2) {
      __syncthreads();
      parts[threadIdx.x] = own;
      __syncthreads();
      if (distance == kLoopThreads) break;
      if (threadIdx.x >= distance) own = reduced(Op::sum, parts[threadIdx.x - distance], own);
    }
    if (i < end) scan.sums[i] = threadIdx.x == 0 ? total : reduced(Op::sum, total, parts[threadIdx.x - 1]);
    total = reduced(Op::sum, total, parts[kLoopThreads - 1]);
  }
  if (threadIdx.x == 0) partials[blockIdx.x] = total;
}

/// Each block adds the totals of the earlier ones to its stretch.
template <class T, class Term>
__global__ void __launch_bounds__(kLoopThreads)
    scan_across_blocks(Scan<T, Term> scan, std::size_t iterations, const T* partials) {
  T before = 0;
  for (unsigned block = 0; block < blockIdx.x; ++block) before = reduced(Op::sum, before, partials[block]);
  const std::size_t end = stretch_start(iterations, blockIdx.x + 1);
  for (std::size_t i = stretch_start(iterations, blockIdx.x) + threadIdx.x; i < end; i += kLoopThreads)
    scan.sums[i] = reduced(Op::sum, before, scan.sums[i]);
}

}  // namespace scree::detail
