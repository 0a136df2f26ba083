// Control messages. They need no credit and have their own buffers, so held batches cannot starve them.
#pragma once

#include <scree/wire/batch.hpp>

namespace scree::detail {

/// Each comment says what the header's `value` means, and what follows the header.
enum class ControlType : u8 {
  // Every rail sends these.
  hello,        // It goes once at the start, so that the transport sets up its connection then.
  credit,       // All batches below `value` have been applied, or forwarded.
  ack_request,  // The sender wants a credit, and any results, once all batches below `value` are applied.
  forward_ack,  // What the first-hop batches below `value` held has been applied at its destinations.
  brake,        // `value` is the brake's OwnFlag::count.
  waiting,      // `value` is the count of the flag that says that a thread is in a long wait_until().
  // Rail 0 sends these for the whole PE.
  fragment,       // `value` is a collective's position. A FragmentHeader and data follow.
  abort,          // `value` is Failure::position. The lost PE, if any, and the message follow.
  heartbeat,      // The sender's Activity follows.
  stalled,        // This tells PE 0 that the sender has waited for a long time.
  stall_inquiry,  // PE 0 asks for a report. `value` numbers the inquiry.
  stall_report,   // `value` is that number. The sender's progress and what it waits for follow.
};

struct ControlHeader {
  u16 version = kWireVersion;
  Hop hop = Hop::last;
  ControlType type = ControlType::hello;
  u32 source = 0;
  u32 destination = 0;  // A PE that gets a message for another passes it on.
  u32 via = 0;          // This is the PE that it last came from.
  u64 value = 0;
};

}  // namespace scree::detail
