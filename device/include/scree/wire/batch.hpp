// Batches: what travels between PEs. A batch is a header and runs of like messages.
//
//   run = head | [the payload, if uniform] | offsets | a column for each word of the payload
//
// Offsets take 4 bytes, 8 if `wide`, and none in messages that address a PE. Payloads of up to 4 bytes
// take 4. Each column is padded to 8 bytes. Columns let a warp read whole lines across the bus.
#pragma once

#include <scree/wire/head.hpp>

namespace scree::detail {

inline constexpr u16 kBatchMagic = 0x5c3e;
inline constexpr u8 kWireVersion = 1;

/// A run is the unit that one warp applies, so it is short.
inline constexpr u32 kMaxRunMessages = 1024;

struct BatchHeader {
  u16 magic;
  u8 version;
  u8 hop;     // how often it has been forwarded; 0 on a direct route
  u32 bytes;  // with this header
  u32 origin;
  u32 destination;
  u64 epoch;
  u64 handlers;      // a hash of the epoch's message types
  u64 sequence;      // counts the batches from origin to destination on this rail
  u64 acknowledged;  // credits for the opposite direction: the origin has applied all batches below this
};
static_assert(sizeof(BatchHeader) == 48);

/// Where the parts of a run lie, in bytes from its head.
class RunShape {
 public:
  SCREE_INLINE constexpr explicit RunShape(Head head) : head_(head) {}

  SCREE_INLINE constexpr u32 offset_width() const {
    if (!has_offset(head_.opcode())) return 0;
    return head_.wide() ? 8 : 4;
  }
  SCREE_INLINE constexpr u32 payload_width() const { return head_.payload_bytes() <= 4 ? 4 : 8; }
  SCREE_INLINE constexpr u32 columns() const { return head_.has(Head::kUniform) ? 0 : head_.payload_words(); }
  SCREE_INLINE constexpr u32 message_bytes() const { return offset_width() + columns() * payload_width(); }

  SCREE_INLINE constexpr u32 offsets() const { return head_.has(Head::kUniform) ? 16 : 8; }
  SCREE_INLINE constexpr u32 column(u32 word) const {
    return offsets() + padded(offset_width()) + word * padded(payload_width());
  }
  SCREE_INLINE constexpr u32 bytes() const { return column(columns()); }

 private:
  SCREE_INLINE constexpr u32 padded(u32 width) const { return 8 * words_for(width * head_.count()); }

  Head head_;
};

}  // namespace scree::detail
