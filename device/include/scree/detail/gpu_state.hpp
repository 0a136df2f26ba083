// What the threads of one GPU share, in its own memory. No read-modify-write crosses the bus: tickets are
// taken here, and the proxy's counters are mirrored here.
#pragma once

#include <scree/detail/link.hpp>

namespace scree::detail {

struct GpuRail {
  struct alignas(128) Tail {
    u64 position;
  };

  RailMemory memory;
  Tail tail[2];  // by Ring: the next ticket

  RailCounters mirror;          // written under `refreshing`
  alignas(128) u32 refreshing;  // a try-lock

  alignas(128) i32 unclaimed;  // a semaphore over the mirrored chunks; briefly negative under contention
  u64 next_chunk;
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

  PeMemory* host;
  Link link;  // for handlers; it names no epoch
  AnswerGroup* answers;
  u32 answer_groups;

  // Written by the host, between kernels.
  u64 oldest_epoch;  // contexts of earlier ones are stale
  u32 array_ids[kMaxArrays];

  // A HandlerList. In a Context it would take registers all through the kernel.
  alignas(64) u8 handlers[kMaxHandlerBytes];

  alignas(128) u32 aborted;  // mirrors PeMemory::abort
  u32 faulted;

  Tally tallies[kTallies];
  GpuRail rails[kMaxRails];
};

}  // namespace scree::detail
