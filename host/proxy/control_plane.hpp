// The control traffic of a whole PE, carried by rail 0: collectives' messages, and the watch for failures.
#pragma once

#include <list>

#include "host/proxy/letter_queue.hpp"
#include "host/proxy/lookout.hpp"
#include "host/proxy/stall_watch.hpp"

namespace scree::detail {

class ControlPlane final : public MessageExchange, public ControlSink {
 public:
  ControlPlane(JobState& job, Links& links, Clock::duration timeout, Lookout::Watch watch,
               StallWatch::Probe probe);

  Lookout& lookout() { return lookout_; }

  // For the host thread.
  void send(CollectiveMessage message) override;
  std::optional<CollectiveMessage> take(u32 peer, u64 position, u32 step) override;
  /// Whether a message has been sent since the last call.
  bool posted() { return std::exchange(posted_, false); }
  /// Returns whether all messages have been handed to the proxy.
  bool pump() { return outgoing_.pump(); }
  /// Where this PE is now, which may not be where the collectives' schedule has it.
  void locate(std::string_view node);
  /// The messages with data that have been taken from PEs on other nodes.
  u64 node_crossings() const { return node_crossings_; }

  // For whoever steps rail 0.
  bool step(Clock::time_point now);
  /// Whether every message is with the transport, and any failure is known to all who can still hear.
  bool settled() const { return sending_.empty() && lookout_.settled(); }
  void heard_from(u32 pe) override { lookout_.heard_from(pe); }
  void control_arrived(const ControlHeader& header, ByteView body) override;

  // For any thread.
  void peer_failed(u32 pe, const std::string& reason) override { lookout_.lose(pe, reason); }

 private:
  using Key = std::tuple<u64, u32, u32>;  // position, step, peer

  struct PieceHeader {
    Call call;
    u64 node, step, total, offset;
  };
  struct Sending {
    std::unique_ptr<CollectiveMessage> message;
    u64 offset = 0;
  };
  struct Receiving {
    CollectiveMessage message;
    u64 received = 0;
  };

  std::optional<CollectiveMessage> find(const Key& wanted);
  bool send_letters();
  void piece_arrived(const ControlHeader& header, ByteView body);

  JobState& job_;
  Links& links_;
  Lookout lookout_;
  StallWatch stall_watch_;
  Clock::time_point last_watch_;

  MessageQueue outgoing_, incoming_;
  std::map<Key, CollectiveMessage> arrived_;  // this and the next three are the host thread's
  bool posted_ = false;
  u64 node_ = 0, node_crossings_ = 0;

  std::list<Sending> sending_;
  std::map<Key, Receiving> receiving_;
  Bytes piece_;
};

}  // namespace scree::detail
