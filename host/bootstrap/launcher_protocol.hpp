// scree-run and its PEs exchange these frames, over a stream socket that each PE inherits.
//
// For an all-gather, each PE sends one `part`. Once all have, each gets every PE's `part`, in order. When a
// PE's process ends, the others get an `ended` that says how. A PE that tires of waiting sends `overdue`, and
// a PE whose `part` is missing is then reported as `ended` too. A PE whose job has failed sends `failed`, or
// `lost` if the cause is a PE that is gone.
#pragma once

#include "host/base/bytes.hpp"

namespace scree::detail {

inline constexpr const char* kLauncherSocketVariable = "SCREE_RUN_FD";
/// A PE sets this to its process id and its PMIx namespace, if any, with a colon between; see claim_place().
inline constexpr const char* kClaimVariable = "SCREE_CLAIM";
inline constexpr u32 kMaxFrameBytes = 1 << 20;

struct FrameHeader {
  enum class Type : u32 { part = 0x5c3e0001, ended, overdue, failed, lost };

  Type type;
  u32 pe;
  u32 bytes;
};

inline void append_frame(Bytes& to, FrameHeader::Type type, u32 pe, ByteView body) {
  append(to, bytes_of(FrameHeader{type, pe, static_cast<u32>(body.size())}));
  append(to, body);
}

}  // namespace scree::detail
