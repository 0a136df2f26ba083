// A rail's dealings with each PE: buffers, credits, the brake, and the transport beneath them.
#pragma once

#include "host/protocol/control.hpp"
#include "host/protocol/credits.hpp"
#include "host/protocol/job_state.hpp"
#include "host/proxy/fifo.hpp"
#include "host/proxy/rail_options.hpp"
#include "host/transport/transport.hpp"

namespace scree::detail {

/// Takes the control messages that concern the whole PE.
class ControlSink {
 public:
  virtual void control_arrived(const ControlHeader& header, ByteView body) = 0;
  virtual void peer_failed(u32 pe, const std::string& reason) = 0;

 protected:
  ~ControlSink() = default;
};

class Links final : Receiver {
 public:
  struct Batch {
    u8* buffer;
    bool from_transport;

    const BatchHeader& header() const { return *reinterpret_cast<const BatchHeader*>(buffer); }
  };

  /// One buffer to fill for each PE, one behind each credit, and those in the transport's hands.
  static std::size_t buffers_needed(u32 n_pes) {
    return std::size_t{n_pes} * (1 + credits_for(n_pes)) + kInFlight + 1;
  }

  /// `transport` may be null for a single PE without loopback.
  Links(JobState& job, const RailOptions& options, RailTotals& totals, u8* buffers,
        std::unique_ptr<Transport> transport);

  void connect(const std::vector<Bytes>& addresses, ControlSink& sink);
  /// Whether every other PE has been heard from. Any thread may ask.
  bool greeted() const { return hellos_ + 1 == job_.n_pes; }
  bool poll() { return transport_ && transport_->poll(); }
  bool flushed() { return !transport_ || transport_->flushed(); }
  /// Retries what the transport refused, and sends the control messages that are due.
  void send_pending();
  bool send_control(u32 pe, ControlType type, u64 value, ByteView body = {});

  // Sending.
  u8* take_buffer();
  bool can_send(u32 pe) const { return peers_[pe].out.open() && (bypasses(pe) || in_flight_ < kInFlight); }
  /// Fills in the header. Only if can_send(pe).
  void send(u32 pe, u8* buffer, u32 bytes);
  const SendWindow& window(u32 pe) const { return peers_[pe].out; }
  /// Asks `pe` for a credit, and for its replies, as soon as it has applied all batches below `sequence`.
  void ask(u32 pe, u64 sequence);

  // Receiving.
  Fifo<Batch>& arrivals() { return arrivals_; }
  /// Frees the batch's buffer and its credit.
  void applied(const Batch& batch);
  /// PEs whose ask has been met, and which now wait for what is buffered for them. The caller clears it.
  std::vector<u32>& waiting_peers() { return waiting_peers_; }

  /// Pauses the send ring of this rail on every PE, or lets it go.
  void set_brake(bool on);
  bool own_brake_on() const { return brake_ % 2 == 1; }
  bool braked() const { return brakes_on_ != 0; }

 private:
  static constexpr u32 kInFlight = 8;

  struct Peer {
    SendWindow out;
    ReceiveWindow in;
    u64 asked;
    u64 brake = 0;  // the latest that it told us
    bool hello_due = false, credit_due = false, ask_due = false, brake_due = false, listed = false;
  };

  bool bypasses(u32 pe) const { return pe == job_.pe && !loopback_; }
  void make_due(u32 pe, bool Peer::*what);
  bool send_due(u32 pe);
  void review(u32 pe);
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
  ControlSink* sink_ = nullptr;
  std::vector<Peer> peers_;
  std::vector<u8*> free_;  // a stack, so that the buffers in use are the ones in cache
  std::vector<u8*> refused_;
  std::vector<u32> due_, waiting_peers_;
  Fifo<Batch> arrivals_;
  Bytes scratch_;
  u32 in_flight_ = 0, brakes_on_ = 0;
  u64 brake_ = 0;
  std::atomic<u32> hellos_ = 0;
  std::unique_ptr<Transport> transport_;
};

}  // namespace scree::detail
