#pragma once

#include <scree/detail/context_state.hpp>

namespace scree::detail {

class RowWriter;
class Store;

/// Says what comes before and after a chunk, so that prefetching need not start afresh with each.
struct ChunkSetting {
  bool follows_another = false;
  const Chunk* next = nullptr;
  u64 array_bytes = 0;        // This is the size of this PE's part of the array.
  RowWriter* rows = nullptr;  // The results of get_n need this.
};

/// Applies any chunk that is not for a handler. The common kinds have loops of their own.
void apply_builtin(const Chunk& chunk, const ChunkSetting& setting, const ContextState& context);

/// Applies a chunk for a map or a bag.
void apply_to_store(const Chunk& chunk, Store& store, const ContextState& context);

}  // namespace scree::detail
