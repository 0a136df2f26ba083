// Stands where cuda.cpp does in a build without the CUDA toolkit.
#include "runtime/backend/backend.hpp"

namespace scree::detail {

std::optional<std::string> cuda_obstacle() {
  return "this build of Scree has no CUDA backend, so it cannot use a GPU";
}

std::unique_ptr<Device> make_cuda_device(int& /*device*/, u32 /*rank_on_node*/) {
  throw Error(*cuda_obstacle());
}

}  // namespace scree::detail
