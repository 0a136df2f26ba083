// Holds a buffer for each destination of one hop, and decides when it leaves as a batch. This is the only
// flush policy: a buffer leaves when it is full, when it has been flushed, when it is older than the timeout,
// or when the program's own policy says so. A Packer decides how messages lie in the buffers.
#pragma once

#include "host/net/channels.hpp"
#include "host/protocol/record.hpp"

namespace scree::detail {

class Packer {
 public:
  struct Contents {
    u32 bytes, messages;
  };

  /// Says whose buffer takes the messages for a PE.
  virtual u32 destination_of(u32 pe) const = 0;
  /// Packs the record's messages from `first` up to `end`, and returns how far it got.
  virtual u32 pack(const Record& record, u32 first, u32 end) = 0;
  virtual Contents contents(u32 destination) const = 0;
  /// Completes a buffer that is about to leave, and returns the requests for its Label.
  virtual u8 complete(u32 destination) = 0;

 protected:
  ~Packer() = default;
};

class Outbox {
 public:
  struct Buffer {
    u8* data = nullptr;
    u32 used = 0;         // The packer moves this on.
    bool urgent = false;  // What its messages cause must be flushed at once too.
    std::optional<FlushReason> flushed = {};
    u32 listed_at = 0;  // This is its place in open_.
    Clock::time_point opened = {};
  };

  /// A destination is a place in Routes::row() on the first hop, and in Routes::targets() on the last.
  /// `label` is asked as each batch leaves.
  Outbox(Channels& channels, Hop hop, const EngineOptions& options, RailTotals& totals,
         std::function<Label()> label);

  /// Takes the record's messages from number `first` on, and returns how far it got. It stops at a full
  /// buffer whose destination has no credit left.
  u32 take(const Record& record, u32 first);

  /// Has a buffer leave at the next chance.
  void flush(u32 destination, FlushReason reason, bool urgent);
  void flush_all(FlushReason reason, bool urgent);
  /// Makes `fence` wait for all that has been taken for a destination.
  void await(u32 destination, Fence& fence) const { fence.await(channel(destination), end_of(destination)); }
  /// For the last hop: flushes a buffer, and has its destination acknowledge it and answer at once.
  void request_ack(u32 destination);

  /// Sends the buffers that are due and have a credit. Returns whether there were any.
  bool send_due(Clock::time_point now);
  bool empty() const { return open_.empty(); }

  // The rest is for the packer.
  void packed_by(Packer& packer) { packer_ = &packer; }
  u32 destinations() const { return static_cast<u32>(buffers_.size()); }
  const std::vector<u32>& open_destinations() const { return open_; }
  bool holds(u32 destination) const { return buffers_[destination].data != nullptr; }
  Buffer& operator[](u32 destination) { return buffers_[destination]; }
  /// Returns the most bytes that a batch may have.
  u32 capacity() const { return options_.buffer_bytes - kTransportHeaderRoom; }
  /// Gives the destination a buffer, unless it has one.
  void open(u32 destination);
  /// Sends a buffer that has no more room. Returns false if there is no credit for it.
  bool send_full(u32 destination) { return try_send(destination, FlushReason::full); }

 private:
  u32 channel(u32 destination) const { return first_channel_ + destination; }
  u64 end_of(u32 destination) const {
    return channels_.next_sequence(channel(destination)) + (holds(destination) ? 1 : 0);
  }
  u32 take_and_flush(const Record& record, u32 first);
  std::optional<FlushReason> reason_to_send(u32 destination, Clock::time_point now) const;
  bool try_send(u32 destination, FlushReason reason);

  Channels& channels_;
  const u32 first_channel_;
  const EngineOptions& options_;
  RailTotals& totals_;
  const std::function<Label()> label_;
  Packer* packer_ = nullptr;
  std::vector<Buffer> buffers_;
  std::vector<u32> open_;                                  // These destinations have a buffer.
  Clock::time_point next_due_ = Clock::time_point::max();  // No buffer is due before this.
};

}  // namespace scree::detail
