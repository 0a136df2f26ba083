// Control messages. They need no credit and have their own buffers, so held batches cannot starve them.
#pragma once

#include <scree/wire/batch.hpp>

#include "host/common.hpp"

namespace scree::detail {

enum class ControlType : u8 {
  // Within each rail.
  credit,  // value: all batches below this are applied
  ask,     // value: send a credit, and any replies, as soon as all batches below this are applied
  brake,   // value: counts the changes of the sender's brake; odd while it is on
  hello,   // once to each PE at the start, so that the transport sets up its connections then
  // On rail 0, for the whole PE.
  piece,  // value: a collective's position; a PieceHeader and data follow
  abort,  // value: Failure::position; the message follows
  heartbeat,
};

struct ControlHeader {
  u16 version = kWireVersion;
  u8 reserved = 0;
  ControlType type = ControlType::heartbeat;
  u32 source = 0;
  u64 value = 0;
};

}  // namespace scree::detail
