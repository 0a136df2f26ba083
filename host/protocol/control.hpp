// Control messages. They need no credit and have their own buffers, so held batches cannot starve them.
#pragma once

#include <scree/wire/batch.hpp>

#include "host/base/types.hpp"

namespace scree::detail {

enum class ControlType : u8 {
  // Of one link of a rail.
  credit,   // value: all batches below this are applied, or forwarded
  ask,      // value: send a credit, and any replies, as soon as all batches below this are applied
  cleared,  // value: what the first-hop batches below this held has been applied at its destinations
  brake,    // value: OwnFlag::count of the brake
  waiting,  // value: the same for the flag that says that a thread has been in wait_until for a while
  hello,    // once at the start, so that the transport sets up its connection then
  // On rail 0, for the whole PE.
  piece,      // value: a collective's position; a PieceHeader and data follow
  abort,      // value: Failure::position; the lost PE, if any, and the message follow
  heartbeat,  // the sender's Activity follows
  stalled,    // to PE 0: the sender has waited for a long time
  inquiry,    // from PE 0. value: its number
  testimony,  // to PE 0. value: the inquiry's number; the sender's progress and what it waits for follow
};

struct ControlHeader {
  u16 version = kWireVersion;
  Hop hop = Hop::last;
  ControlType type = ControlType::heartbeat;
  u32 source = 0;
  u32 destination = 0;  // a PE that gets one for another passes it on
  u32 via = 0;          // the PE that it last came from
  u64 value = 0;
};

}  // namespace scree::detail
