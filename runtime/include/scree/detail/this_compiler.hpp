// Chooses the kernels that the including file can have: real ones under nvcc, none otherwise.
#pragma once

#include <scree/detail/code.hpp>
#ifdef __CUDACC__
#include <scree/detail/kernels.cuh>
#endif

namespace scree::detail {

/// SCREE_BACKEND=auto chooses CUDA only for programs that have code for it.
bool note_cuda_code() noexcept;

#ifdef __CUDACC__
using ThisCompiler = CudaCompiler;
inline const bool kHasCudaCode = note_cuda_code();
#else
using ThisCompiler = PlainCompiler;
#endif

}  // namespace scree::detail
