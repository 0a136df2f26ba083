// The memory that a PE's kernels and proxies share (pinned, on CUDA). Each word has one writing side.
#pragma once

#include <scree/wire/head.hpp>

namespace scree::detail {

/// Loop bodies and kernels write to the send ring. Handlers and answers to requests write to the reply ring,
/// which the proxy always drains.
enum class Ring : u8 { send, reply };

inline constexpr u32 kInboxChunks = 1024;

/// One checked run of a batch, ready to apply. Written by the proxy.
struct alignas(64) Chunk {
  u64 head;
  u64 uniform_payload;
  u64 run;       // address of the run in its receive buffer
  u64 elements;  // address of this PE's part of the array
  u32 source;
  u32 element_bytes;
};

/// What an applier stores in `RailMemory::done` after chunk `index`: the lap of the inbox, and how far the
/// reply ring must be drained before the chunk counts as applied.
SCREE_INLINE constexpr u64 done_word(u64 index, u64 reply_tail) {
  return reply_tail << 1 | ((index & kInboxChunks) != 0 ? 0 : 1);
}

/// A rail's progress. Written by the proxy, with release.
struct alignas(128) RailCounters {
  u64 head[2];     // by Ring: the words below this have been read
  u64 inbox_tail;  // the chunks below this are ready
  u64 quiet;       // all that the send ring held below this has been applied
};

struct RailMemory {
  RailCounters* counters;
  u64* ring[2];  // by Ring
  Chunk* inbox;
  u64* done;
  u32 ring_words;  // a power of two
};

enum class FaultCode : u8 { index, pe, freed_array, finished_epoch, not_local, bad_destination };

/// A misuse of the device API.
struct Fault {
  FaultCode code;
  Opcode call;
  u64 value;
  u64 limit;
};

/// Shared by all rails of a PE.
struct PeMemory {
  alignas(128) u64 abort;  // written by the host: every wait ends

  // Written by the first GPU thread that faults, `faulted` last and with release.
  alignas(128) u64 faulted;
  Fault fault;
  u64 fault_block;
  u64 fault_thread;
};

}  // namespace scree::detail
