// The library's own device code.
#include <scree/detail/kernels.cuh>

namespace scree::detail {

Kernel plain_drain_kernel() { return CudaCompiler::drain_kernel<>(); }

}  // namespace scree::detail
