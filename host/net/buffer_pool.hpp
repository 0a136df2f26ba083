// A rail's buffers, in which batches are packed, sent and received. Credits bound how many can be in use, so
// the pool is never empty when one is needed.
#pragma once

#include "host/protocol/credits.hpp"
#include "host/protocol/routes.hpp"
#include "host/transport/transport.hpp"

namespace scree::detail {

class BufferPool {
 public:
  /// Counts one buffer to fill for each channel that sends, one behind each credit, and the transport's.
  static std::size_t buffers_needed(const Routes& routes) {
    return routes.row().size() + routes.targets().size() + kBatchesInFlight + 1 +
           (routes.row().size() + routes.sources().size()) * credits_for(routes.n_pes());
  }
  /// Buffers that lay a power of two apart would compete for the same cache sets.
  static constexpr u32 stride_for(u32 buffer_bytes) {
    return buffer_bytes + (buffer_bytes / 32 / 128 | 1) * 128;
  }
  static std::size_t memory_needed(const Routes& routes, u32 buffer_bytes) {
    return buffers_needed(routes) * stride_for(buffer_bytes);
  }

  BufferPool(u8* memory, const Routes& routes, u32 buffer_bytes)
      : memory(memory, memory_needed(routes, buffer_bytes)), stride(stride_for(buffer_bytes)) {
    for (std::size_t k = buffers_needed(routes); k-- > 0;) free_.push_back(memory + k * stride);
  }

  const std::span<u8> memory;
  const u32 stride;

  bool empty() const { return free_.empty(); }
  u8* take() {
    u8* buffer = free_.back();
    free_.pop_back();
    return buffer;
  }
  void give_back(u8* buffer) { free_.push_back(buffer); }

 private:
  std::vector<u8*> free_;  // It is a stack, so that the buffers in use are the ones in cache.
};

}  // namespace scree::detail
