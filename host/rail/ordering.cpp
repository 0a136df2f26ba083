#include "host/rail/ordering.hpp"

namespace scree::detail {

Ordering::Ordering(Route& route, u32& quiet_counter, u32 n_pes, u64 counter_start)
    : route_(route),
      quiet_counter_(quiet_counter),
      quiet_position_(counter_start),
      get_window_(std::clamp<u64>(u64{8192} * n_pes, 1 << 16, 1 << 20)) {
  quiet_counter = static_cast<u32>(counter_start);
}

void Ordering::add_quiet(u64 position) {
  if (markers_.empty() || markers_.back().signals_before != held_) markers_.push_back({position, held_});
  markers_.back().position = position;
}

void Ordering::hold_signals(const Record& record) {
  signals_.push(record);
  ++held_;
}

void Ordering::ring_read_to(u64 position) {
  if (markers_.empty() && !fenced_marker_) declare_quiet(position);
}

void Ordering::declare_quiet(u64 position) {
  if (std::exchange(quiet_position_, position) == position) return;
  // Pairs with the acquire of those who wait in quiet().
  quiet_counter_.store(static_cast<u32>(position), std::memory_order_release);
}

void Ordering::gets_returned(u64 count) {
  gets_ -= count;
  if (gets_ == 0) fence_awaits_gets_ = false;
}

/// The window bounds the results that this PE can pile up elsewhere. It reopens only when it is half empty,
/// or batches would shrink to whatever the last results made room for.
bool Ordering::holds_ring_for_gets() {
  gets_throttled_ = gets_ >= (gets_throttled_ ? get_window_ / 2 : get_window_);
  return gets_throttled_ || fence_awaits_gets_;
}

bool Ordering::step() {
  const bool lowers = fence_up_;
  if (lowers) {
    if (!route_.fence_passed() || fence_awaits_gets_) return false;
    fence_up_ = false;
    cleared_ = fenced_;
    signalled_.clear();
    if (fenced_marker_) declare_quiet(*std::exchange(fenced_marker_, std::nullopt));
  }
  const bool released = release_signals();
  if (released_ != cleared_ || idle()) return lowers || released;
  raise_fence();
  return true;
}

void Ordering::raise_fence() {
  fence_up_ = true;
  fenced_ = held_;
  // A quiet() also waits for the signals before it, so it needs a fence that went up after they left.
  for (; !markers_.empty() && markers_.front().signals_before <= released_; markers_.pop_front())
    fenced_marker_ = markers_.front().position;
  // Results come back in no order, so only a count of zero proves that the earlier gets have returned. The
  // ring waits until then.
  fence_awaits_gets_ = fenced_marker_ && gets_ != 0;
  route_.raise_fence();
}

bool Ordering::release_signals() {
  bool moved = false;
  for (; released_ < cleared_; ++released_, moved = true) {
    const Record record = signals_.front();
    const u32 count = record.head().count();
    // Flags that hash alike are merely ordered without need.
    const auto flag = [&](u32 j) { return record.address(j) * kMaxArrays + record.head().target(); };
    bool repeats = false;
    for (u32 j = 0; j < count; ++j) repeats |= signalled_.contains(flag(j));
    if (signals_.taken == 0 && repeats) {
      cleared_ = released_;  // A second signal to a flag waits for the first, or the older value might stay.
      return true;
    }
    signals_.taken = route_.take(record, signals_.taken);
    for (u32 j = 0; j < count; ++j) route_.flush(record.pe(j));
    if (signals_.taken < count) break;
    for (u32 j = 0; j < count; ++j) signalled_.insert(flag(j));
    signals_.pop();
  }
  return moved;
}

}  // namespace scree::detail
