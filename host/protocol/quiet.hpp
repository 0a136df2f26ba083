// Orders quiet() and signals behind what a rail sent before them.
//
// Both wait for a fence: the rail notes how far each destination must acknowledge, and asks for that. One
// fence is up at a time, and it serves every marker and signal that arrived before it went up.
#pragma once

#include <deque>
#include <optional>
#include <utility>

#include "host/base/types.hpp"

namespace scree::detail {

class QuietTracker {
 public:
  /// A quiet marker ended at `position` of the send ring.
  void marker(u64 position) {
    if (markers_.empty() || markers_.back().signals_before != held_) markers_.push_back({position, held_});
    markers_.back().position = position;
  }
  bool has_marker() const { return !markers_.empty() || covers_marker(); }
  void signal_held() { ++held_; }

  bool wants_fence() const { return !up_ && !may_release() && (held_ != released_ || !markers_.empty()); }

  void raise_fence() {
    up_ = true;
    covering_ = held_;
    // A marker also waits for the signals before it, so it needs a fence that went up after they left.
    for (; !markers_.empty() && markers_.front().signals_before <= released_; markers_.pop_front()) {
      covered_marker_ = markers_.front().position;
    }
  }

  bool fence_up() const { return up_; }
  /// Whether the fence also has to wait for outstanding gets.
  bool covers_marker() const { return covered_marker_.has_value(); }

  /// All that preceded the fence has been applied. Returns how far the send ring is now quiet.
  std::optional<u64> lower_fence() {
    up_ = false;
    cleared_ = covering_;
    return std::exchange(covered_marker_, std::nullopt);
  }

  /// Whether the oldest held signal may leave.
  bool may_release() const { return released_ < cleared_; }
  void signal_released() { ++released_; }
  /// The remaining signals must wait for those just released.
  void hold_the_rest() { cleared_ = released_; }

  bool idle() const { return !up_ && held_ == released_ && markers_.empty(); }

 private:
  struct Marker {
    u64 position, signals_before;
  };

  std::deque<Marker> markers_;
  std::optional<u64> covered_marker_;
  u64 held_ = 0, covering_ = 0, cleared_ = 0, released_ = 0;  // running counts of signal records
  bool up_ = false;
};

}  // namespace scree::detail
