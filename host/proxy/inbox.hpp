// The proxy's end of the inbox: hands checked batches to the GPU in chunks, and retires them when they are
// done.
#pragma once

#include "host/proxy/links.hpp"

namespace scree::detail {

class Inbox {
 public:
  struct Retired {
    u64 messages = 0;
    u64 replies = 0;  // to get_into, among the messages
    u64 answers = 0;  // to waiting calls
  };

  Inbox(const RailMemory& memory, Links& links, JobState& job, u64 origin);

  /// Publishes what has arrived for the open epoch, as far as there is room. An early batch stays where it
  /// is.
  bool publish();

  /// Retires the batches whose chunks are all done, once the handler ring has been read past all that they
  /// caused. Otherwise "done" could overtake the replies, and finish() would return early.
  Retired retire(u64 reply_position);

  /// Chunks that are published and not retired.
  u64 pending() const { return tail_ - done_; }
  u64 done() const { return done_; }
  /// Whether nothing of the open epoch is left.
  bool idle() const { return pending() == 0 && cursor_ == 0; }

 private:
  struct Published {
    Links::Batch batch;
    u64 end;  // its chunks are those below this
    Retired counts;
  };

  bool admit(const Links::Batch& batch) const;
  void publish_run(const Links::Batch& batch);

  const RailMemory memory_;
  Links& links_;
  JobState& job_;
  Fifo<Published> published_;
  u64 tail_, done_;
  u32 cursor_ = 0;  // the next run of the oldest arrival; 0 before it is admitted
  Retired counts_;  // of that batch so far
};

}  // namespace scree::detail
