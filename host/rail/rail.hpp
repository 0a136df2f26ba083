// One rail: two rings, an inbox and a transport, moved along by step(). It has no thread of its own, never
// calls CUDA and never waits. It reads the rings, counts their messages, and calls its parts in the right
// order.
#pragma once

#include "host/net/brake.hpp"
#include "host/protocol/termination.hpp"
#include "host/rail/inbox.hpp"
#include "host/rail/ordering.hpp"
#include "host/rail/rail_log.hpp"
#include "host/rail/ring_reader.hpp"
#include "host/rail/waiters.hpp"

namespace scree::detail {

/// What a rail shows to other threads while it runs.
struct alignas(64) RailStatus {
  Total sent, applied, answerable;  // These are the Counts of termination.hpp.
  Total settled;  // All that this epoch's kernels sent has left, and nothing is to be done now.
  Total pending_chunks, done_chunks;  // The first waits for an applier or is being applied.
  Total waits;                        // This is a union of RailWaits.

  Counts counts() const {
    // Applied comes first: what a message caused is counted as sent before the message is counted as applied.
    const u64 applied_before = applied.get();
    return {sent.get(), applied_before, answerable.get()};
  }
};

class Rail {
 public:
  /// Returns the size of the memory that a rail shares with kernels.
  static std::size_t shared_bytes(const EngineOptions& options, const Routes& routes);

  /// `shared` is zeroed and aligned to 128 bytes. All that is given by reference outlives the rail.
  Rail(const Routes& routes, const EngineOptions& options, SharedState& state, RailCounters& counters,
       u8* shared, std::unique_ptr<Transport> transport);

  /// Returns whether anything moved. Throws Error for a batch that it refuses, and for too much spill.
  bool step(Clock::time_point now);

  ControlLink& control() { return control_; }
  Channels& channels() { return channels_; }
  /// This is null for a single PE without loopback.
  Transport* transport() const { return transport_.get(); }

  // Any thread may call these.
  const RailMemory& memory() const { return memory_; }
  const RailTotals& totals() const { return totals_; }
  const RailStatus& status() const { return status_; }
  /// This is null unless the options ask for a log.
  const RailLog* log() const { return log_.get(); }

 private:
  void count(const Record& record);
  bool take(const Record& record, u32& next);
  void send_for_handlers(const Record& record);
  void take_overflow(const Record& record);
  bool read_spill();
  bool read_handler_ring();
  bool read_send_ring();
  bool retire();
  void weigh_spill();
  u64 current_waits() const;

  SharedState& state_;
  const RailMemory memory_;
  RailTotals totals_;
  ControlLink control_;
  Channels channels_;
  Brake brake_;
  const std::unique_ptr<Route> route_;
  Ordering ordering_;
  Waiters waiters_;
  Inbox inbox_;

  RingReader send_ring_, handler_ring_;
  RecordQueue spill_;           // It has the handler ring's records that found no credit.
  u32 next_send_ = 0;           // So many messages of the send ring's oldest record have been taken.
  bool send_counted_ = false;   // The send ring's oldest record has been counted.
  bool sends_blocked_ = false;  // That record has met a full buffer that has no credit.
  bool sends_first_ = false;    // The send ring gets the next credit before the spill does.
  u64 unanswered_ = 0;          // So many waiting calls read another PE.

  const std::unique_ptr<RailLog> log_;
  RailStatus status_;
  const std::unique_ptr<Transport> transport_;  // It calls the members above, so it is destroyed first.
};

}  // namespace scree::detail
