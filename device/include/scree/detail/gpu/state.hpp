// What the threads of one GPU share, in its own memory. No read-modify-write crosses the bus: tickets are
// taken here, and the proxy's counters are mirrored here.
#pragma once

#include <scree/detail/context_state.hpp>

namespace scree::detail {

struct GpuRail {
  struct alignas(128) Tail {
    u64 position;
  };

  /// RailCounters in full, written under Status::refreshing.
  struct alignas(128) Mirror {
    u64 head[2];
    u64 inbox_tail;
    u64 quiet;
  };

  RailMemory memory;
  Tail tail[2];  // by Ring: the next ticket
  Mirror mirror;

  alignas(128) i32 unclaimed;  // a semaphore over the mirrored chunks; briefly negative under contention
  u64 next_chunk;

  u32 applied[kInboxChunks];  // The messages that are done, of each chunk that several teams share.

  /// For the host, before any kernel runs.
  void start(const RailMemory& shared, u64 counter_start) {
    memory = shared;
    tail[0].position = tail[1].position = next_chunk = counter_start;
    mirror = {{counter_start, counter_start}, counter_start, counter_start};
  }
};

/// The rests of chunks, which narrow teams have left to others. A chunk has at most one rest here at a time.
struct RestQueue {
  static constexpr u32 kEntries = kMaxRails * kInboxChunks;

  alignas(128) i32 unclaimed;  // a semaphore
  u32 pushed, popped;
  u32 entries[kEntries];  // 0 while empty
};

/// Answer slots for the lanes of one team.
struct AnswerGroup {
  u32 taken;
  AnswerSlot slots[32];
};

struct GpuState {
  /// Messages applied on the spot, counted in many places so that warps do not contend.
  struct alignas(32) Tally {
    u64 messages;
    u64 bytes;
  };
  static constexpr u32 kTallies = 256;

  /// All that a waiting thread polls, so that it takes one load.
  struct alignas(16) Status {
    u32 refreshing;     // a try-lock
    u32 aborted;        // mirrors Orders::abort
    i32 work;           // a semaphore over the chunks of all rails, and the rests
    u32 closed_epochs;  // mirrors Orders::closed_epochs
  };

  PeMemory* host;
  ContextState context;  // for handlers; it names no epoch
  AnswerGroup* answers;
  u32 answer_groups;

  // Written by the host, between kernels.
  u64 oldest_epoch;  // contexts of earlier ones are stale
  u32 array_ids[kMaxArrays];

  // A HandlerList. In a Context it would take registers all through the kernel.
  alignas(64) u8 handlers[kMaxHandlerBytes];

  alignas(128) Status status;
  u32 faulted;

  // Written under Status::refreshing.
  alignas(128) u32 counter_sums[kMaxRails];  // of each rail's counters, as they were last mirrored
  u32 chunks_mirrored;

  Tally tallies[kTallies];
  GpuRail rails[kMaxRails];
  RestQueue rests;
};

}  // namespace scree::detail
