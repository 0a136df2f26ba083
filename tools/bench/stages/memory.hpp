// Defines the memory that a stage shares between its two ends.
#pragma once

#include <sys/mman.h>

#include "tools/bench/gpu/gpu.hpp"

namespace scree::bench {

/// The memory is zeroed and aligned to a page, and pinned if `for_gpu`.
inline std::shared_ptr<void> allocate_shared(std::size_t bytes, bool for_gpu) {
  if (for_gpu) return gpu::allocate_pinned(bytes);
  // Mapped, so that the buffers that the sort never uses take no memory.
  void* memory =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED)
    throw Error(text("the system refused ", detail::size_text(static_cast<double>(bytes)), " of memory"));
  madvise(memory, bytes, MADV_HUGEPAGE);
  return {memory, [bytes](void* at) { munmap(at, bytes); }};
}

}  // namespace scree::bench
