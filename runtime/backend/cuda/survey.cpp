// What CUDA says of this machine's GPUs: whether one can be used, and how it is shared.
#include <charconv>

#include "host/base/text.hpp"
#include "runtime/backend/backend.hpp"
#include "runtime/backend/cuda/calls.hpp"

namespace scree::detail {

std::optional<std::string> cuda_obstacle() {
  int count = 0;
  const cudaError_t error = cudaGetDeviceCount(&count);
  if (error == cudaSuccess && count > 0) return std::nullopt;
  cudaGetLastError();
  int driver = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0)
    return "there is no GPU: no CUDA driver is installed";
  return text("there is no GPU that CUDA can use: ",
              error_name(error == cudaSuccess ? cudaErrorNoDevice : error));
}

MpsShare cuda_mps_share(int device) {
  MpsShare share;
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, device), "to describe the GPU");
  std::memcpy(share.gpu.data(), properties.uuid.bytes, share.gpu.size());
#if CUDART_VERSION >= 12030
  int enabled = 0;
  // An older driver does not know the attribute.
  if (cudaDeviceGetAttribute(&enabled, cudaDevAttrMpsEnabled, device) != cudaSuccess) cudaGetLastError();
  if (enabled == 0) return share;
  if (const char* set = std::getenv("CUDA_MPS_ACTIVE_THREAD_PERCENTAGE"))
    std::from_chars(set, set + std::strlen(set), share.percentage);
  const bool is_limit = share.percentage > 0 && share.percentage < 100;
  if (!is_limit) share.percentage = 100;
#endif
  return share;
}

}  // namespace scree::detail
