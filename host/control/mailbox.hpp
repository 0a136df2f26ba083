// Carries the messages of collectives between the host thread and the network, in fragments.
#pragma once

#include <list>

#include "host/control/message_queue.hpp"
#include "host/net/control_link.hpp"

namespace scree::detail {

class Mailbox final : public MessageExchange {
 public:
  explicit Mailbox(ControlLink& control);

  // The host thread calls these.
  void send(CollectiveMessage message) override;
  std::optional<CollectiveMessage> take(u32 peer, u64 position, u32 step) override;
  /// Says whether a message has been sent since the last call.
  bool posted() { return std::exchange(posted_, false); }
  /// Returns whether all messages have been handed to the proxy.
  bool pump() { return outgoing_.pump(); }
  /// Notes the node that this PE is on now, which may not be where the collectives' schedule has it.
  void locate(std::string_view node);
  /// Counts the messages with data that have been taken from PEs on other nodes.
  u64 node_crossings() const { return node_crossings_; }

  // Whoever steps rail 0 calls these.
  bool step();
  /// Says whether every message is with the transport.
  bool idle() const { return sending_.empty(); }

 private:
  using Key = std::tuple<u64, u32, u32>;  // A message is known by its position, step and peer.

  struct FragmentHeader {
    Call call;
    u64 node, step, total, offset;
  };
  struct Partial {
    CollectiveMessage message;
    u64 bytes = 0;  // So much of it has been sent or received.
  };

  std::optional<CollectiveMessage> find(const Key& wanted);
  void fragment_arrived(const ControlHeader& header, ByteView body);

  MessageQueue outgoing_, incoming_;

  // These belong to the host thread.
  std::map<Key, CollectiveMessage> arrived_;
  bool posted_ = false;
  u64 node_ = 0, node_crossings_ = 0;

  // These belong to whoever steps rail 0.
  ControlLink& control_;
  std::list<Partial> sending_;
  std::map<Key, Partial> receiving_;
  Bytes fragment_;
};

}  // namespace scree::detail
