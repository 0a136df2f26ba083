#include "host/state/epoch_gate.hpp"

#include "host/base/text.hpp"

namespace scree::detail {

void EpochGate::open(u64 handler_hash, const MessageSizes& sizes) {
  for (u32 k = 0; k < kMaxHandlers; ++k) sizes_[k].store(sizes[k], std::memory_order_relaxed);
  handler_hash_.store(handler_hash, std::memory_order_relaxed);
  epoch_ = position();  // Pairs with epoch(): a thread that sees the new id sees the handlers above.
  ++epochs_opened_;
  is_open_ = true;
}

bool EpochGate::admits(const Label& label) const {
  // This is read first, because the host thread opens an epoch before it begins the epoch's first collective.
  const u64 begun = begun_.load(std::memory_order_acquire);
  if (label.epoch != epoch()) {
    if (reached(label.epoch, begun)) return false;
    throw Error(text("the PEs disagree on a collective call: PE ", label.source,
                     " opened an epoch where this PE made another call or ended its Runtime"));
  }
  if (label.handler_hash == handler_hash_.load(std::memory_order_relaxed)) return true;
  throw Error(
      text("the PEs disagree on an epoch's handlers: PE ", label.source, " gave other ones than this PE"));
}

}  // namespace scree::detail
