// Only real networks exercise these choices of the verbs transport. They take no device, so that unit tests
// can check them.
#pragma once

#include <infiniband/verbs.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <optional>
#include <thread>

#include "host/base/types.hpp"

namespace scree::detail {

/// RoCE v2 networks commonly make DSCP 26 lossless. The default of 106 is that code with the bit that allows
/// congestion marks, and UCX takes the same.
inline u8 traffic_class(int wanted, u32 gid_type) {
  return static_cast<u8>(wanted >= 0 ? wanted : gid_type == IBV_GID_TYPE_ROCE_V2 ? 106 : 0);
}

/// Returns the index of the `wanted` partition in a port's table, or of any if that is -1. Limited members
/// cannot talk to each other, so a full membership comes first.
inline std::optional<u16> partition_index(std::span<const u16> keys, int wanted) {
  constexpr u16 kFull = 0x8000, kPartition = 0x7fff;
  std::optional<u16> limited;
  for (std::size_t index = 0; index < keys.size(); ++index) {
    const int partition = keys[index] & kPartition;
    if (partition == 0 || (wanted >= 0 && partition != (wanted & kPartition))) continue;
    if ((keys[index] & kFull) != 0) return static_cast<u16>(index);
    if (!limited) limited = static_cast<u16>(index);
  }
  return limited;
}

/// A connection tries a packet this often. Soft-RoCE reads a count of 7 retries as endless.
inline constexpr u8 kVerbsTries = 7;

/// Returns the n for which all tries, of 4.096 us times 2^n each, take about half to all of `timeout`.
inline u8 resend_exponent(Clock::duration timeout) {
  return static_cast<u8>(std::clamp(std::log2(seconds_in(timeout) / kVerbsTries / 4.096e-6), 12.0, 31.0));
}

/// Calls `attempt`, which returns an errno, until it does not time out. On RoCE, connecting asks for the
/// peer's Ethernet address, and that times out when a whole job asks at once.
template <class Attempt>
int despite_timeouts(Clock::duration patience, Attempt attempt) {
  const Clock::time_point start = Clock::now();
  int error = attempt();
  for (; error == ETIMEDOUT && Clock::now() - start < patience; error = attempt())
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  return error;
}

/// Returns whether completions may stop for good after such an event. Other events are not fatal: a port that
/// goes down may come back while packets are resent, and a failed queue pair completes its work with errors.
inline bool is_fatal(ibv_event_type event) {
  return event == IBV_EVENT_DEVICE_FATAL || event == IBV_EVENT_CQ_ERR || event == IBV_EVENT_SRQ_ERR;
}

}  // namespace scree::detail
