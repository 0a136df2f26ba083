// A rail's way out: it takes records, and sees to it that their messages reach their destinations. The
// routing is chosen once, and nothing above this interface knows which it is.
#pragma once

#include "host/net/channels.hpp"
#include "host/protocol/record.hpp"

namespace scree::detail {

class Route {
 public:
  virtual ~Route() = default;

  /// Takes the record's messages from number `first` on, and returns how far its credits let it get.
  virtual u32 take(const Record& record, u32 first) = 0;

  /// Has what it took for `pe` go all the way at the next chance, and likewise what that causes.
  virtual void flush(u32 pe) = 0;
  /// Does the same for all PEs. What the messages cause is flushed only if they are `urgent`.
  virtual void flush_all(bool urgent) = 0;
  /// Flushes all, and has every destination acknowledge and answer at once.
  virtual void request_acks() = 0;
  /// Does the same, and makes fence_passed() false until all that has been taken so far is applied.
  virtual void raise_fence() = 0;
  virtual bool fence_passed() = 0;

  /// Forwards, and sends the buffers that are due, which are all of this PE's if it is `finishing`. Returns
  /// whether anything moved.
  virtual bool step(Clock::time_point now, bool finishing) = 0;
  /// Says whether all that it took has left this PE.
  virtual bool empty() const = 0;
  /// Says whether other PEs' messages wait here for a credit.
  virtual bool forwarding_blocked() const { return false; }
};

/// Makes the route that Channels::routes() calls for.
std::unique_ptr<Route> make_route(Channels& channels, const EpochGate& epochs, const EngineOptions& options,
                                  RailTotals& totals);

}  // namespace scree::detail
