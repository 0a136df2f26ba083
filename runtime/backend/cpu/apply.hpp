#pragma once

#include <scree/detail/context_state.hpp>

namespace scree::detail {

/// What surrounds a chunk, so that prefetching need not start afresh with each.
struct ChunkSetting {
  bool follows_another = false;
  const Chunk* next = nullptr;
  u64 array_bytes = 0;  // of this PE's part
};

/// Applies any chunk that is not for a handler, the common kinds through loops of their own.
void apply_builtin(const Chunk& chunk, const ChunkSetting& setting, const ContextState& context);

}  // namespace scree::detail
