// Steps the three users of rail 0's control link that speak for the whole PE.
#pragma once

#include <iostream>

#include "host/bootstrap/rendezvous.hpp"
#include "host/control/failure_detector.hpp"
#include "host/control/mailbox.hpp"
#include "host/control/stall_reporter.hpp"

namespace scree::detail {

class ControlPlane {
 public:
  ControlPlane(ControlLink& link, SharedState& state, Rendezvous& rendezvous, Clock::duration timeout,
               std::function<StallReporter::Sample()> sample)
      : mailbox(link),
        failure_detector(link, state, timeout),
        stall_reporter_(link, timeout, std::cerr),
        latch_(state.latch),
        rendezvous_(rendezvous),
        sample_(std::move(sample)) {}

  bool step(Clock::time_point now) {
    using namespace std::chrono_literals;
    latch_.check_device();
    const bool moved = mailbox.step();
    failure_detector.announce();
    if (last_watch_ == Clock::time_point{}) last_watch_ = now;
    if (now - last_watch_ < 10ms) return moved;

    // Time in which this PE did not run either, as in a suspended job, is not held against the others.
    const auto elapsed = std::min<Clock::duration>(now - std::exchange(last_watch_, now), 100ms);
    while (const auto ended = rendezvous_.ended_pe()) failure_detector.lose(ended->first, ended->second);
    failure_detector.watch(elapsed);
    if (!latch_.failed()) stall_reporter_.watch(sample_(), elapsed);
    return moved;
  }

  Mailbox mailbox;
  FailureDetector failure_detector;

 private:
  StallReporter stall_reporter_;
  FailureLatch& latch_;
  Rendezvous& rendezvous_;
  const std::function<StallReporter::Sample()> sample_;
  Clock::time_point last_watch_;
};

}  // namespace scree::detail
