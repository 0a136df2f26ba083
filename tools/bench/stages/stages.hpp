// Times each stage of a message's way alone, on one PE, with `count` increments of a table; and the ceilings
// beside them, which move the same bytes and do nothing else.
#pragma once

#include <scree/runtime.hpp>

#include "tools/bench/run.hpp"

namespace scree::bench {

/// Returns how often item `k` of `period` comes up when `count` are taken in turn.
inline u64 times_in_rounds(u64 k, u64 period, u64 count) {
  return count / period + (k < count % period ? 1 : 0);
}

/// Senders write records, and the proxy's reader takes them.
Run time_ring(const Runtime& rt, u64 words, u64 count);
/// Chunks that are ready in the inbox are applied.
Run time_apply(Runtime& rt, u64 words, u64 count);

/// The offsets are incremented by a bare loop or kernel, from the backend's own memory.
Run time_bare_apply(Runtime& rt, u64 words, u64 count);
/// Times memcpy of `message_bytes` per message, from one buffer of `buffer_bytes` to another.
Run time_copy(u64 buffer_bytes, u64 message_bytes, u64 count);
/// Times a loop that cuts the PE off 4-byte addresses, for a single destination.
Run time_narrowing(u64 count);

}  // namespace scree::bench
