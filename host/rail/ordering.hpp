// Orders quiet() and signals behind what a rail sent before them, and keeps its gets within a window.
//
// Both wait for a fence: the route flushes, and each destination acknowledges all that it was sent. Counting
// acknowledgements instead would return early whenever a batch is overtaken. One fence is up at a time, and
// it serves every quiet() and signal that came before it went up.
#pragma once

#include <unordered_set>

#include "host/rail/record_queue.hpp"
#include "host/send/route.hpp"

namespace scree::detail {

class Ordering {
 public:
  /// `quiet_counter` is RailCounters::quiet. All positions are those of the send ring.
  Ordering(Route& route, u32& quiet_counter, u32 n_pes, u64 counter_start);

  /// Takes the marker of a quiet(), which ends at `position`.
  void add_quiet(u64 position);
  /// Keeps a record of signals until all that preceded it has been applied.
  void hold_signals(const Record& record);
  /// Notes that the ring has been read up to `position`.
  void ring_read_to(u64 position);

  // These count the results that the ring's gets are owed, where each word of a strip counts as one.
  void gets_sent(u64 count) { gets_ += count; }
  void gets_returned(u64 count);

  /// Says whether the ring has run so far ahead of a waiting quiet() that the counter could be misread.
  bool too_far_ahead(u64 position) const { return position - quiet_position_ >= kMaxCounterStep / 2; }
  /// Says whether the ring must wait until gets have returned.
  bool holds_ring_for_gets();

  /// Lowers a fence that has been passed, lets signals go, and raises the next. Returns whether it did any.
  bool step();

  bool idle() const { return !fence_up_ && signals_.empty() && markers_.empty(); }
  const RecordQueue& held_signals() const { return signals_; }

 private:
  struct Marker {
    u64 position, signals_before;
  };

  void declare_quiet(u64 position);
  void raise_fence();
  bool release_signals();

  Route& route_;
  std::atomic_ref<u32> quiet_counter_;
  u64 quiet_position_;  // This is the counter in full. It follows the ring while no marker waits.
  std::deque<Marker> markers_;

  bool fence_up_ = false;
  std::optional<u64> fenced_marker_;  // The fence serves the markers up to this position.
  bool fence_awaits_gets_ = false;

  RecordQueue signals_;
  // These are running counts of records of signals, and each is at least as high as the next.
  u64 held_ = 0;                       // So many have come.
  u64 fenced_ = 0;                     // So many had come when the last fence went up.
  u64 cleared_ = 0;                    // So many may leave, because a fence behind them has been passed.
  u64 released_ = 0;                   // So many have left.
  std::unordered_set<u64> signalled_;  // These flags have been signalled since the last fence.

  const u64 get_window_;
  u64 gets_ = 0;  // So many have not returned.
  bool gets_throttled_ = false;
};

}  // namespace scree::detail
