// Notices PEs that are lost or in another call, and spreads the news of a failure. It deals with neighbours
// only, and they exchange heartbeats.
#pragma once

#include "host/net/control_link.hpp"
#include "host/state/shared_state.hpp"

namespace scree::detail {

class FailureDetector {
 public:
  FailureDetector(ControlLink& control, SharedState& state, Clock::duration timeout);

  // Whoever steps rail 0 calls these.
  /// Sends the heartbeats that are due, and gives up on silent PEs. `elapsed` counts from the last call.
  void watch(Clock::duration elapsed);
  /// Tells the neighbours, if the job has failed.
  void announce();
  /// Says whether any failure is known to all who can still hear.
  bool idle() const { return to_tell_.empty() && !owes_news(); }

  // Any thread may call these.
  /// Says whether the job has failed, and some living neighbour has yet to show that it knows.
  bool owes_news() const;
  /// Reports that a PE's process or connection has ended.
  void lose(u32 pe, const std::string& reason);
  /// From now on, other PEs may end without that being a failure.
  void expect_departures() { departing_ = true; }

 private:
  struct Neighbour {
    Clock::duration silence{}, until_heartbeat{};
    std::atomic<bool> knows = false;  // It knows of the failure, or is gone.
  };

  Clock::duration heartbeat_interval() const;
  void excuse(u32 pe);
  void fail(u32 lost, const std::string& reason, bool expected);
  void lose_silent(u32 pe, Clock::duration silence);
  void heartbeat_arrived(const ControlHeader& header, ByteView body);
  void abort_arrived(const ControlHeader& header, ByteView body);

  ControlLink& control_;
  SharedState& state_;
  const u32 pe_, n_pes_;
  const Clock::duration timeout_;
  std::map<u32, Neighbour> neighbours_;  // This PE is not among them.
  std::atomic<bool> departing_ = false;
  bool announced_ = false;
  std::vector<u32> to_tell_;
};

}  // namespace scree::detail
