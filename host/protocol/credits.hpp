// Credits are a sliding window of batches on a channel, which joins two PEs on one rail. Each credit has a
// receive buffer behind it. The window moves only over a contiguous run of applied batches, so an
// acknowledgement also tells quiet() that nothing earlier is still on its way.
#pragma once

#include <algorithm>

#include "host/base/types.hpp"

namespace scree::detail {

/// Few peers get deep windows, to cover the latency of a credit; many get shallow ones, to bound memory.
constexpr u32 credits_for(u32 n_pes) { return std::clamp(64 / n_pes, 4U, 16U); }

class SendWindow {
 public:
  SendWindow(u32 credits, u64 counter_start)
      : credits_(credits), next_(counter_start), acknowledged_(counter_start) {}

  bool open() const { return next_ - acknowledged_ < credits_; }
  u64 next() const { return next_; }
  u64 acknowledged() const { return acknowledged_; }
  u64 take() { return next_++; }

  /// Acknowledgements may overtake each other. Returns false if it covers a batch that was never sent.
  bool acknowledge(u64 below) {
    if (!reached(next_, below)) return false;
    if (reached(below, acknowledged_)) acknowledged_ = below;
    return true;
  }

 private:
  u32 credits_;
  u64 next_, acknowledged_;
};

class ReceiveWindow {
 public:
  ReceiveWindow(u32 credits, u64 counter_start)
      : credits_(credits), base_(counter_start), reported_(counter_start), wanted_(counter_start) {}

  /// Returns false for a duplicate, and for a batch that was sent without a credit.
  bool admit(u64 sequence) {
    const u64 distance = sequence - base_;
    if (distance >= credits_ || (seen_ >> distance & 1) != 0) return false;
    seen_ |= u64{1} << distance;
    return true;
  }

  void applied(u64 sequence) {
    applied_ |= u64{1} << (sequence - base_);
    for (; (applied_ & 1) != 0; ++base_) applied_ >>= 1, seen_ >>= 1;
  }

  /// The sender waits for all batches below `sequence`.
  void request_ack(u64 sequence) {
    if (!requested_ || reached(sequence, wanted_)) wanted_ = sequence;
    requested_ = true;
  }

  /// Returns true once for each request_ack() whose batches have all been applied.
  bool ack_is_due() {
    if (!requested_ || !reached(base_, wanted_)) return false;
    requested_ = false;
    return true;
  }

  /// Credits ride on batches going the other way. They need a message of their own only when half are owed.
  bool overdue() const { return 2 * (base_ - reported_) >= credits_; }
  bool owes() const { return base_ != reported_; }
  u64 below() const { return base_; }
  void reported() { reported_ = base_; }

 private:
  u32 credits_;
  bool requested_ = false;
  u64 base_, reported_, wanted_;
  u64 seen_ = 0, applied_ = 0;  // Bit k stands for batch base_ + k.
};

}  // namespace scree::detail
