// The library's own device code.
#include <scree/detail/kernels.cuh>

namespace scree::detail {

Kernel plain_drain_kernel() { return CudaCompiler::drain_kernel<>(); }
Kernel index_kernel() { return CudaCompiler::local_kernel<IndexEntry>(); }

}  // namespace scree::detail
