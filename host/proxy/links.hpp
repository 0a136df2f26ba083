// A rail's dealings with its neighbours: buffers, credits, the brake, and the transport beneath them.
//
// A link is one hop to and from one PE. Links are numbered: first those to Routes::targets(), in that order,
// and last those to Routes::row().
#pragma once

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "host/protocol/control.hpp"
#include "host/protocol/credits.hpp"
#include "host/protocol/flag.hpp"
#include "host/protocol/job_state.hpp"
#include "host/proxy/fifo.hpp"
#include "host/proxy/rail_options.hpp"
#include "host/transport/transport.hpp"

namespace scree::detail {

/// Takes the control messages that concern the whole PE.
class ControlSink {
 public:
  /// A neighbour has sent one, or passed one on.
  virtual void heard_from(u32 pe) = 0;
  virtual void control_arrived(const ControlHeader& header, ByteView body) = 0;
  virtual void peer_failed(u32 pe, const std::string& reason) = 0;

 protected:
  ~ControlSink() = default;
};

class Links final : Receiver {
 public:
  struct Batch {
    u8* buffer;
    u32 link;
    bool from_transport;

    const BatchHeader& header() const { return *reinterpret_cast<const BatchHeader*>(buffer); }
  };

  /// One buffer to fill for each link that sends, one behind each credit, and those in the transport's hands.
  static std::size_t buffers_needed(const Routes& routes) {
    return routes.row().size() + routes.targets().size() + kBatchesInFlight + 1 +
           (routes.row().size() + routes.sources().size()) * credits_for(routes.n_pes());
  }

  /// Buffers that lay a power of two apart would compete for the same cache sets.
  static constexpr u32 stride_for(u32 buffer_bytes) {
    return buffer_bytes + (buffer_bytes / 32 / 128 | 1) * 128;
  }
  static std::size_t memory_needed(const Routes& routes, u32 buffer_bytes) {
    return buffers_needed(routes) * stride_for(buffer_bytes);
  }

  /// `transport` may be null for a single PE without loopback.
  Links(JobState& job, const RailOptions& options, RailTotals& totals, u8* buffers,
        std::unique_ptr<Transport> transport);

  const Routes& routes() const { return job_.routes; }
  const Bytes& address() const { return address_; }
  /// `address_of(pe)` is that PE's address() for this rail.
  void connect(const std::function<ByteView(u32 pe)>& address_of, ControlSink& sink);
  /// Whether every neighbour has been heard from. Any thread may ask this, and the next.
  bool greeted() const {
    return std::find(hello_missing_.begin(), hello_missing_.end(), true) == hello_missing_.end();
  }
  /// The neighbours that have not.
  std::set<u32> unheard() const;
  /// Also passes on other PEs' control messages, which goes on in a failed job.
  bool poll();
  bool flushed() { return !transport_ || transport_->flushed(); }
  /// Retries what the transport refused, and sends the control messages that are due.
  void send_pending();
  /// To any PE of the job.
  bool send_control(u32 pe, ControlType type, u64 value, ByteView body = {}) {
    return transmit({.type = type, .source = job_.pe, .destination = pe, .value = value}, body);
  }

  u32 peer(u32 link) const { return links_[link].peer; }
  u32 first_hop_link(u32 place_in_row) const { return first_hops_ + place_in_row; }
  u32 place_in_row(u32 link) const { return link - first_hops_; }

  // Sending.
  u8* take_buffer();
  bool can_send(u32 link) const {
    return links_[link].out.open() && (bypasses(link) || in_flight_ < kBatchesInFlight);
  }
  /// Fills in the header. Only if can_send(link).
  void send(u32 link, u8* buffer, u32 bytes, u8 requests = 0);
  /// What last-hop batches say from now on, if they hold other PEs' messages.
  void forward_as(const Label& label) { forwarded_ = label; }
  /// The number of the next batch.
  u64 next(u32 link) const { return links_[link].out.next(); }
  /// All that the batches below this held is known to be applied.
  u64 confirmed(u32 link) const {
    return link < first_hops_ ? links_[link].out.acknowledged() : links_[link].cleared;
  }
  /// Asks a target for a credit, and for its replies, as soon as it has applied all batches below `sequence`.
  void ask(u32 link, u64 sequence);

  // Receiving.
  Fifo<Batch>& arrivals(Hop hop) { return hop == Hop::last ? for_here_ : to_forward_; }
  /// The number of the oldest batch that is not used up.
  u64 expected(u32 link) const { return links_[link].in.below(); }
  /// Frees the batch's buffer and its credit.
  void used_up(const Batch& batch);
  /// Tells a PE of the row that all that its batches below `sequence` held has been applied.
  void clear(u32 link, u64 sequence);
  /// Links whose ask has been met, and whose PEs now wait for replies. The caller clears it.
  std::vector<u32>& waiting() { return waiting_; }

  /// Pauses the send ring of this rail on every PE, or lets it go. A brake that `yields` stays on.
  void set_brake(bool on, bool yields = false) { raise(kBrakeFlag, on, yields); }
  bool own_brake_on() const { return flags_[kBrakeFlag].own[static_cast<int>(first_hop())].up(); }
  bool braked() const { return heard(kBrakeFlag).any_up(); }
  /// It moves on whenever all brakes of the job that are on have yielded.
  u64 brake_round() const { return heard(kBrakeFlag).round(); }

  void set_waiting(bool waiting) { raise(kWaitingFlag, waiting, false); }
  bool anyone_waiting() const { return heard(kWaitingFlag).any_up(); }

 private:
  enum FlagKind : u8 { kBrakeFlag, kWaitingFlag };

  struct Link {
    u32 peer;
    SendWindow out;
    ReceiveWindow in;
    u64 asked, cleared, to_clear;
    HeardFlags::Source flags[2] = {};  // by FlagKind
    bool hello_due = false, credit_due = false, ask_due = false, clear_due = false, brake_due = false,
         waiting_due = false;
    bool listed = false;
  };

  /// A flag takes the way of a message: each PE of the row passes it on to its targets. Both fields are by
  /// Hop.
  struct Flag {
    OwnFlag own[2];
    HeardFlags heard[2];
  };

  static u64 key_of(u32 pe, Hop hop) { return u64{pe} << 8 | static_cast<u8>(hop); }
  void add_link(u32 pe, Hop hop, bool receives, u64 origin);
  u32 link_from(u32 pe, Hop hop) const;
  Hop hop_of(u32 link) const { return link < first_hops_ ? Hop::last : Hop::first; }
  bool bypasses(u32 link) const { return links_[link].peer == job_.pe && !loopback_; }
  void make_due(u32 link, bool Link::*what);
  bool send_due(u32 link);
  bool transmit(ControlHeader header, ByteView body);
  void review(u32 link);
  Hop first_hop() const { return routes().two_hop() ? Hop::first : Hop::last; }
  const HeardFlags& heard(FlagKind kind) const { return flags_[kind].heard[static_cast<int>(Hop::last)]; }
  void raise(FlagKind kind, bool up, bool yields) { tell_flag(kind, first_hop(), up, yields); }
  void tell_flag(FlagKind kind, Hop hop, bool up, bool yields);
  void handle(const ControlHeader& header, ByteView body);

  u8* take_buffer(std::size_t bytes) override;
  void batch_arrived(u8* buffer, std::size_t bytes) override;
  void batch_sent(u8* buffer) override;
  void control_arrived(ByteView message) override;
  void peer_failed(u32 pe, const std::string& reason) override { sink_->peer_failed(pe, reason); }

  JobState& job_;
  RailTotals& totals_;
  const bool loopback_;
  const u32 buffer_bytes_;
  TransportSetup site_;
  ControlSink* sink_ = nullptr;
  std::vector<Link> links_;
  std::unordered_map<u64, u32> numbers_;  // by key_of
  u32 first_hops_ = 0;                    // the number of the first such link
  std::vector<u8*> free_;                 // a stack, so that the buffers in use are the ones in cache
  std::vector<u8*> refused_;
  std::vector<u32> due_, waiting_;
  Fifo<Batch> for_here_, to_forward_;
  std::map<u32, std::deque<Bytes>> in_transit_;  // other PEs' control messages, by destination
  Label forwarded_{};
  Bytes address_, scratch_;
  u32 in_flight_ = 0;
  Flag flags_[2];                                // by FlagKind
  std::deque<std::atomic<bool>> hello_missing_;  // by link
  std::unique_ptr<Transport> transport_;
};

}  // namespace scree::detail
