// Sends and receives a rail's batches, and owns their credits.
//
// A channel is one hop to and from one PE. A credit comes back when the receiver has released its batch and
// all before it. On a last hop that acknowledges them as applied; a forwarder sends a forward_ack for that.
// Batches that a PE sends to itself bypass the transport, unless it is in loopback. As the transport's
// receiver, this class also hands control messages down to the ControlLink.
#pragma once

#include "host/net/buffer_pool.hpp"
#include "host/net/control_link.hpp"
#include "host/state/failure_latch.hpp"
#include "host/state/options.hpp"

namespace scree::detail {

/// A batch that has arrived, with a header that has been checked.
struct Batch {
  u8* buffer;
  u32 channel;
  bool from_transport;

  const BatchHeader& header() const { return *reinterpret_cast<const BatchHeader*>(buffer); }
  ByteView bytes() const { return {buffer, header().bytes}; }
};

class Channels final : Receiver {
 public:
  /// `transport` may be null for a single PE without loopback. It must be destroyed before this object.
  Channels(ControlLink& control, Transport* transport, u8* buffers, const EngineOptions& options,
           RailTotals& totals, FailureLatch& latch);

  const Routes& routes() const { return control_.routes(); }
  const Bytes& address() const { return address_; }
  /// `address_of(pe)` is that PE's address() for this rail.
  void connect(const std::function<ByteView(u32 pe)>& address_of);

  /// The channels of a hop are numbered from this on, in the order of Routes::row() or Routes::targets().
  u32 first_of(Hop hop) const { return hop == Hop::first ? first_hops_ : 0; }
  u32 peer(u32 channel) const { return channels_[channel].peer; }

  u8* take_buffer() { return pool_.take(); }
  bool can_send(u32 channel) const {
    return channels_[channel].out.open() && (bypasses(channel) || in_flight_ < kBatchesInFlight);
  }
  /// Fills in the header, and uses a credit. It may be called only if can_send(channel).
  void send(u32 channel, u8* buffer, u32 bytes, const Label& label);
  /// Offers the transport again what it refused.
  void retry() {
    if (!refused_.empty()) offer_refused();
  }

  /// Returns the sequence number of the next batch to be sent.
  u64 next_sequence(u32 channel) const { return channels_[channel].out.next(); }
  /// Says whether all that the batches below `sequence` held has been applied, at its final destinations.
  bool is_acknowledged(u32 channel, u64 sequence) const;
  /// Asks a target for a credit, and for its results, as soon as it has applied all batches below `sequence`.
  void request_ack(u32 channel, u64 sequence);
  /// For a forwarder: tells a PE of the row that its batches below `sequence` have been applied.
  void acknowledge_forwarded(u32 channel, u64 sequence) {
    control_.post(channels_[channel].forward_ack, sequence);
  }
  /// Calls `visit(channel)` once for each request_ack() that this PE has met. That PE now waits for results.
  template <class Visit>
  void take_acknowledged(Visit visit) {
    for (const u32 channel : acknowledged_) visit(channel);
    acknowledged_.clear();
  }

  /// Returns the oldest batch that has arrived, or null. It stays the oldest until pop().
  const Batch* front(Hop hop) const { return arrived(hop).empty() ? nullptr : &arrived(hop).front(); }
  void pop(Hop hop) { arrived_[static_cast<int>(hop)].pop_front(); }
  /// Frees the batch's buffer, and gives its credit back.
  void release(const Batch& batch);

 private:
  struct Channel {
    u32 peer;
    SendWindow out;
    ReceiveWindow in;
    u64 requested;  // The last ack_request was for the batches below this.
    u64 forwarded;  // The forwarder has acknowledged the batches below this.
    ControlLink::Notice credit, ack_request, forward_ack;
  };

  const std::deque<Batch>& arrived(Hop hop) const { return arrived_[static_cast<int>(hop)]; }
  void offer_refused();
  void add_channel(u32 pe, Hop hop, bool receives);
  u32 channel_from(u32 pe, Hop hop) const;
  bool bypasses(u32 channel) const { return peer(channel) == routes().pe() && !options_.loopback; }
  void return_credits(u32 channel);
  void notice_arrived(const ControlHeader& header);

  u8* take_buffer(std::size_t bytes) override;
  void batch_arrived(u8* buffer, std::size_t bytes) override;
  void batch_sent(u8* buffer) override;
  void control_arrived(ByteView message) override;
  void peer_failed(u32 pe, const std::string& reason) override { control_.on_lost(pe, reason); }

  ControlLink& control_;
  Transport* const transport_;
  const EngineOptions& options_;
  RailTotals& totals_;
  FailureLatch& latch_;
  BufferPool pool_;
  TransportSetup setup_;
  Bytes address_;
  std::vector<Channel> channels_;
  std::map<std::pair<u32, Hop>, u32> numbers_;
  u32 first_hops_ = 0;
  u32 in_flight_ = 0;  // The transport has this many batches, or has refused them.
  std::vector<u8*> refused_;
  std::vector<u32> acknowledged_;
  std::deque<Batch> arrived_[2];  // These are by Hop.
};

/// Waits until all that was sent on some channels up to a certain moment has been applied.
class Fence {
 public:
  void await(u32 channel, u64 sequence) { goals_.emplace_back(channel, sequence); }
  bool passed(const Channels& channels) {
    std::erase_if(goals_,
                  [&](const auto& goal) { return channels.is_acknowledged(goal.first, goal.second); });
    return goals_.empty();
  }

 private:
  std::vector<std::pair<u32, u64>> goals_;
};

}  // namespace scree::detail
