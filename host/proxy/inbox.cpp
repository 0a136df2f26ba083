#include "host/proxy/inbox.hpp"

#include "host/base/text.hpp"
#include "host/protocol/batch_check.hpp"

namespace scree::detail {

Inbox::Inbox(const RailMemory& memory, Links& links, JobState& job, u64 origin)
    : memory_(memory),
      links_(links),
      job_(job),
      published_(Links::buffers_needed(job.routes)),
      tail_(origin),
      done_(origin) {
  for (u64 k = 0; k < kInboxChunks; ++k)
    memory.done[(origin + k) % kInboxChunks] = done_word(origin + k, 0) ^ 1;
  memory.counters->inbox_tail = static_cast<u32>(origin);
}

bool Inbox::admit(const Links::Batch& batch) const {
  const BatchHeader& header = batch.header();
  const Label& label = header.label;
  // In this order: the host thread opens an epoch before it begins that epoch's first collective.
  const u64 begun = job_.begun.load(std::memory_order_acquire);
  if (label.epoch != job_.epoch.load(std::memory_order_acquire)) {
    if (reached(label.epoch, begun)) return false;
    throw Error(text("the PEs disagree on a collective call: PE ", label.origin,
                     " opened an epoch where this PE made another call or ended its Runtime"));
  }
  if (label.handlers != job_.handlers.load()) {
    throw Error(
        text("the PEs disagree on an epoch's handlers: PE ", label.origin, " gave other ones than this PE"));
  }
  try {
    // What the PE sends itself directly comes from code that has checked each index.
    if (batch.from_transport || job_.routes.two_hop()) check_runs({batch.buffer, header.bytes}, job_);
  } catch (const Error& error) {
    throw Error(text("refused a batch from PE ", header.sender, ": ", error.what()));
  }
  return true;
}

void Inbox::publish_run(const Links::Batch& batch) {
  const auto* run = reinterpret_cast<const u64*>(batch.buffer + cursor_);
  const Head head(run[0]);
  Chunk chunk{head.bits(),
              head.has(Head::kUniform) ? run[1] : 0,
              reinterpret_cast<u64>(run),
              0,
              head.has(kSourced) ? static_cast<u32>(run[RunShape(head).source() / 8]) : batch.header().sender,
              0};
  if (has_offset(head.opcode())) {
    const ArrayEntry& array = job_.arrays[slot_of(head.target())];
    // Pairs with the release in Core::make_array.
    if (array.id.load(std::memory_order_acquire) != head.target())
      throw Error("a message is for a freed array");
    chunk.elements = array.elements;
    chunk.element_bytes = array.element_bytes;
  }
  memory_.inbox[tail_++ % kInboxChunks] = chunk;
  cursor_ += RunShape(head).bytes();
  counts_.messages += head.count();
  if (head.opcode() == Opcode::get_result) counts_.replies += head.count();
  if (head.opcode() == Opcode::fetch_result) counts_.answers += head.count();
}

bool Inbox::publish() {
  const u64 before = tail_;
  for (Fifo<Links::Batch>& arrivals = links_.arrivals(Hop::last); !arrivals.empty(); arrivals.pop()) {
    const Links::Batch batch = arrivals.front();
    if (cursor_ == 0) {
      // All that is behind an early batch is early too: its sender has seen the last epoch end.
      if (!admit(batch)) break;
      cursor_ = sizeof(BatchHeader);
    }
    while (cursor_ < batch.header().bytes && pending() < kInboxChunks) publish_run(batch);
    if (cursor_ < batch.header().bytes) break;
    published_.push({batch, tail_, std::exchange(counts_, {})});
    cursor_ = 0;
  }
  if (tail_ == before) return false;
  // Pairs with the appliers' acquire (refresh on the GPU): who sees the tail sees the chunks and their runs.
  std::atomic_ref(memory_.counters->inbox_tail).store(static_cast<u32>(tail_), std::memory_order_release);
  return true;
}

Inbox::Retired Inbox::retire(u64 reply_position) {
  for (; done_ != tail_; ++done_) {
    // Pairs with the applier's release: it has finished reading the buffer, which may now be reused.
    const u64 word = std::atomic_ref(memory_.done[done_ % kInboxChunks]).load(std::memory_order_acquire);
    const u64 goal = done_word(done_, reply_position);
    if ((word ^ goal) % 2 != 0 || !reached(goal, word)) break;
  }
  Retired total;
  for (; !published_.empty() && reached(done_, published_.front().end); published_.pop()) {
    total.messages += published_.front().counts.messages;
    total.replies += published_.front().counts.replies;
    total.answers += published_.front().counts.answers;
    links_.used_up(published_.front().batch);
  }
  return total;
}

}  // namespace scree::detail
