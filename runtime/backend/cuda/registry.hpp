// Lists the loop and drain kernels of the program and of its libraries; see KernelRegistration. A program
// that nvcc compiled registers them even if Scree was built without the CUDA backend.
#pragma once

#include <scree/detail/code.hpp>

#include <unordered_map>

namespace scree::detail {

/// Maps each kernel's entry to its bytes of static shared memory.
using LoadedKernels = std::unordered_map<const void*, std::size_t>;

/// Registrations are numbered from 1, and no number is used twice.
u64 last_kernel_registration();

/// Loads, on the current GPU, the kernels that were registered after number `after`. It passes over one that
/// cannot be loaded, because the program may never launch it.
LoadedKernels load_registered_kernels(u64 after);

}  // namespace scree::detail
