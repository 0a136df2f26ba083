// The proxy's end of the inbox. It hands checked batches to the appliers in chunks, and retires them when
// they are done.
#pragma once

#include "host/net/channels.hpp"
#include "host/state/shared_state.hpp"

namespace scree::detail {

class Inbox {
 public:
  struct Retired {
    u64 messages = 0;
    u64 get_results = 0, fetch_results = 0;  // These are among the messages.
  };

  Inbox(const RailMemory& memory, Channels& channels, const SharedState& state, u64 counter_start);

  /// Publishes what has arrived for the open epoch, as far as there is room. An early batch has to wait.
  bool publish();
  /// Retires the batches whose chunks are all done, once the handler ring has been read past all that they
  /// caused. Otherwise "done" could overtake those messages, and finish() would return early.
  Retired retire(u64 handler_ring_position);

  /// Counts the chunks that are published and not retired.
  u64 pending() const { return tail_ - done_; }
  u64 done() const { return done_; }
  /// Says whether nothing of the open epoch is left.
  bool idle() const { return pending() == 0 && cursor_ == 0; }
  bool holds_early_batch() const { return idle() && channels_.front(Hop::last) != nullptr; }

 private:
  struct Published {
    Batch batch;
    u64 end;  // Its chunks are those below this.
    Retired counts;
  };

  bool admit(const Batch& batch) const;
  void publish_run(const Batch& batch);

  const RailMemory memory_;
  Channels& channels_;
  const SharedState& state_;
  std::deque<Published> published_;
  u64 tail_, done_;
  u32 cursor_ = 0;  // The oldest batch's next run begins here. It is 0 before that is admitted.
  Retired counts_;  // These count its runs so far.
};

}  // namespace scree::detail
