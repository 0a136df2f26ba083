// Keeps a PE's part of a map or a bag in GPU memory.
#pragma once

#include <scree/detail/code.hpp>

#include "host/store/store.hpp"
#include "runtime/backend/cuda/memory.hpp"

namespace scree::detail {

/// Returns the kernel of a local loop whose body is an IndexEntry; see kernels.cu.
Kernel index_kernel();

/// `launch` starts a loop on the stream with which the copies of `memory` are ordered.
std::unique_ptr<Store> make_cuda_store(const EntryShape& shape, CudaMemory& memory,
                                       std::function<void(const LocalCode&)> launch);

}  // namespace scree::detail
