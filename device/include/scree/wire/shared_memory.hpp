// A PE's kernels and proxies share this memory, which is pinned on CUDA. One side at a time writes each word.
#pragma once

#include <scree/wire/record.hpp>

namespace scree::detail {

/// Loop bodies and kernels write to the send ring. Handlers and results write to the handler
/// ring, which the proxy always drains.
enum class Ring : u8 { send, handler };

inline constexpr u32 kInboxChunks = 1024;

/// A chunk is one checked run of a batch, ready to apply. The proxy writes it into the inbox.
struct alignas(64) Chunk {
  u64 head;
  u64 uniform_payload;
  u64 run;       // The run lies at this address, in its receive buffer.
  u64 elements;  // This PE's part of the array, or the container's Table, begins at this address.
  u32 source;
  u32 element_bytes;
};

/// Returns what an applier stores in `RailMemory::done` after chunk `index`. The word holds the lap of the
/// inbox, and how far the handler ring must be drained before the chunk counts as applied.
SCREE_INLINE constexpr u64 done_word(u64 index, u64 handler_tail) {
  return handler_tail << 1 | ((index & kInboxChunks) != 0 ? 0 : 1);
}

/// A rail's proxy publishes its progress here, with release. Each counter is the low half of a position, so
/// that eight rails share one line.
struct alignas(16) RailCounters {
  u32 head[2];     // In each Ring, the sectors below this have been read.
  u32 inbox_tail;  // The chunks below this are ready.
  u32 quiet;       // Every quiet() whose marker lies below this in the send ring is complete.
};

/// No counter moves this far before its reader has seen it, so the reader can tell the high half.
inline constexpr u64 kMaxCounterStep = u64{1} << 30;

/// Returns the position whose low half is `counter`, given another position that is near it.
SCREE_INLINE constexpr u64 widened(u32 counter, u64 near) {
  return near + static_cast<u64>(i64{static_cast<i32>(counter - static_cast<u32>(near))});
}

struct RailMemory {
  RailCounters* counters;
  Sector* ring[2];  // The index is a Ring.
  Chunk* inbox;
  u64* done;
  u32 ring_sectors;  // This is a power of two.
};

enum class FaultCode : u8 {
  index,
  pe,
  freed_array,
  finished_epoch,
  not_local,
  bad_destination,
  not_in_kernel,
  narrowed_key,
  by_program
};

/// Describes a misuse of the device API.
struct Fault {
  FaultCode code;
  Opcode call;
  u64 value;  // For `by_program`, this is the address of the text that was given to fail().
  u64 limit;
};

/// The host gives these orders to all of its GPU's threads.
struct alignas(8) Orders {
  u32 abort;          // Once this is set, every wait ends.
  u32 closed_epochs;  // A drain kernel ends when this count moves on.
};

/// All rails of a PE share this.
struct PeMemory {
  // A GPU reads these two in one trip.
  alignas(128) RailCounters counters[kMaxRails];
  alignas(128) Orders orders;

  // The first GPU thread that faults writes these, `faulted` last and with release.
  alignas(128) u64 faulted;
  Fault fault;
  u64 fault_block;
  u64 fault_thread;
  char fault_text[kMaxFailureText + 1];
};

}  // namespace scree::detail
