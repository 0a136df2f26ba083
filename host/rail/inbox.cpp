#include "host/rail/inbox.hpp"

#include "host/base/text.hpp"
#include "host/net/batch_check.hpp"

namespace scree::detail {

Inbox::Inbox(const RailMemory& memory, Channels& channels, const SharedState& state, u64 counter_start)
    : memory_(memory), channels_(channels), state_(state), tail_(counter_start), done_(counter_start) {
  for (u64 k = 0; k < kInboxChunks; ++k)
    memory.done[(counter_start + k) % kInboxChunks] = done_word(counter_start + k, 0) ^ 1;
  memory.counters->inbox_tail = static_cast<u32>(counter_start);
}

bool Inbox::admit(const Batch& batch) const {
  const BatchHeader& header = batch.header();
  if (!state_.epochs.admits(header.label)) return false;
  try {
    // What the PE sends itself directly comes from code that has checked each index.
    if (batch.from_transport || header.label.forwarded != 0)
      check_runs(batch.bytes(), state_.epochs, state_.arrays, channels_.routes().n_pes());
  } catch (const Error& error) {
    throw Error(text("refused a batch from PE ", header.sender, ": ", error.what()));
  }
  return true;
}

void Inbox::publish_run(const Batch& batch) {
  const auto* run = reinterpret_cast<const u64*>(batch.buffer + cursor_);
  const Head head(run[0]);
  Chunk chunk{head.bits(),
              head.has(Head::kUniform) ? run[1] : 0,
              reinterpret_cast<u64>(run),
              0,
              head.has(kSourced) ? static_cast<u32>(run[RunShape(head).source() / 8]) : batch.header().sender,
              0};
  if (has_id(head.opcode())) {
    const ArrayTable::Entry* array = state_.arrays.find(head.target());
    if (array == nullptr) throw Error("a message is for a freed array");
    chunk.elements = reinterpret_cast<u64>(array->view.elements);
    chunk.element_bytes = array->element_bytes;
  }
  memory_.inbox[tail_++ % kInboxChunks] = chunk;
  cursor_ += RunShape(head).bytes();
  counts_.messages += head.count();
  if (head.opcode() == Opcode::get_result || head.opcode() == Opcode::get_n_result)
    counts_.get_results += head.count();
  if (head.opcode() == Opcode::fetch_result) counts_.fetch_results += head.count();
}

bool Inbox::publish() {
  const u64 before = tail_;
  while (const Batch* batch = channels_.front(Hop::last)) {
    if (cursor_ == 0) {
      // All that is behind an early batch is early too: its sender has seen the last epoch end.
      if (!admit(*batch)) break;
      cursor_ = sizeof(BatchHeader);
    }
    while (cursor_ < batch->header().bytes && pending() < kInboxChunks) publish_run(*batch);
    if (cursor_ < batch->header().bytes) break;
    published_.push_back({*batch, tail_, std::exchange(counts_, {})});
    channels_.pop(Hop::last);
    cursor_ = 0;
  }
  if (tail_ == before) return false;
  // Pairs with the appliers' acquire (refresh on the GPU): who sees the tail sees the chunks and their runs.
  std::atomic_ref(memory_.counters->inbox_tail).store(static_cast<u32>(tail_), std::memory_order_release);
  return true;
}

Inbox::Retired Inbox::retire(u64 handler_ring_position) {
  for (; done_ != tail_; ++done_) {
    // Pairs with the applier's release: it has finished reading the buffer, which may now be reused.
    const u64 word = std::atomic_ref(memory_.done[done_ % kInboxChunks]).load(std::memory_order_acquire);
    const u64 goal = done_word(done_, handler_ring_position);
    if ((word ^ goal) % 2 != 0 || !reached(goal, word)) break;
  }
  Retired total;
  for (; !published_.empty() && reached(done_, published_.front().end); published_.pop_front()) {
    total.messages += published_.front().counts.messages;
    total.get_results += published_.front().counts.get_results;
    total.fetch_results += published_.front().counts.fetch_results;
    channels_.release(published_.front().batch);
  }
  return total;
}

}  // namespace scree::detail
