// Every collective runs on this one state machine, which has no thread and no clock. Every message says which
// call its sender is in, so PEs that disagree find out.
#pragma once

#include <functional>

#include "host/protocol/call.hpp"
#include "host/protocol/schedule.hpp"

namespace scree::detail {

struct CollectiveMessage {
  u32 peer = 0;  // This is the destination when sending, and the source when receiving.
  u32 step = 0;
  u64 position = 0;
  Call call;
  Bytes data;
  u64 node = 0;  // This is a hash of the current name of the sender's node.
};

/// Carries messages between the PEs' collectives.
class MessageExchange {
 public:
  virtual void send(CollectiveMessage message) = 0;
  virtual std::optional<CollectiveMessage> take(u32 peer, u64 position, u32 step) = 0;

 protected:
  ~MessageExchange() = default;
};

class Collective {
 public:
  /// Merges the data of a group of PEs with that of a group of higher rank. Groups merge in the same order on
  /// every PE, so all get the same bits even from floating-point sums.
  using Merge = std::function<void(Bytes& lower, const Bytes& upper)>;

  /// A direct part goes straight from one PE to another, outside the schedule.
  struct DirectPart {
    u32 peer;
    Bytes data;
  };

  struct Plan {
    Call call;
    Bytes data = {};
    Merge merge = {};  // The default concatenates.
    std::vector<DirectPart> outgoing = {};
    std::vector<DirectPart> incoming = {};  // The caller names the peers, and advance() fills in the data.
    bool broadcast = false;  // If set, one PE alone has data, which never goes back the way that it came.
  };

  /// `schedule` must last until the collective is complete.
  Collective(MessageExchange& exchange, u32 pe, const Schedule& schedule, u64 position, Plan plan);

  /// Goes as far as the messages that have come allow, and returns whether it is complete. Throws Error if a
  /// PE is in another call.
  bool advance();

  Bytes& data() { return plan_.data; }
  std::vector<DirectPart>& incoming() { return plan_.incoming; }

 private:
  std::optional<CollectiveMessage> take(u32 peer, u32 step);

  MessageExchange& exchange_;
  u32 pe_;
  u64 position_;
  Plan plan_;
  std::span<const Step> steps_;  // These steps are still to be taken.
  std::size_t next_part_ = 0;
  std::optional<u32> informant_;  // A broadcast's data came from this peer.
};

/// Returns `part` tagged with its PE, because concatenation does not keep the order of the PEs.
Bytes tagged_part(u32 pe, ByteView part);
/// Splits a concatenation of tagged parts, and returns them in the order of the PEs.
std::vector<ByteView> parts_by_pe(ByteView parts, u32 n_pes);

}  // namespace scree::detail
