// Receives the first hop: it packs what the PEs of its row send into the buffers of the last hop.
//
// It pays no heed to this PE's own epochs. Each sender's batches are taken in order, and each sender has a
// fence of its own, so no PE waits for a destination that it has not sent to.
#pragma once

#include "host/send/run_packer.hpp"

namespace scree::detail {

class Forwarder {
 public:
  Forwarder(Channels& channels, const EngineOptions& options, RailTotals& totals);

  /// Returns whether anything moved. Throws Error for a batch that it refuses. That this PE is `finishing` is
  /// no reason to cut other PEs' batches short, because each asks for a flush when it finishes.
  bool step(Clock::time_point now, bool finishing);
  /// Says whether a batch waits for a credit of the last hop.
  bool blocked() const { return !busy_.empty(); }

 private:
  struct Sender {
    u32 channel = 0;
    u64 expected = 0;  // This is the sequence number of its next batch.
    std::vector<Batch> batches;
    u32 cursor = 0, next = 0;  // The next segment of that batch begins at `cursor`, with message `next`.
    std::vector<u8> sent_to;   // This marks the targets that it has sent to since its last fence went up.
    std::optional<u64> to_ack,
        fenced;  // It has asked for an ack up to the first; the fence is for the second.
    Fence fence;
  };

  bool forward_from(Sender& sender);
  bool forward(const Batch& batch, Sender& sender, bool& moved);
  void adopt(const Label& label);
  Record record_of(const u64* segment, u32 first);
  bool tend_fence(Sender& sender);

  Channels& channels_;
  Label label_;  // This describes the messages in the outbox.
  Outbox outbox_;
  RunPacker packer_;
  std::vector<Sender> senders_;  // These are by place in the row.
  std::vector<Sender*> busy_;    // These have batches.
  std::vector<Sender*> fenced_;  // These wait for an acknowledgement.
  std::vector<Sector> record_;
};

}  // namespace scree::detail
