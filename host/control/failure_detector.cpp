#include "host/control/failure_detector.hpp"

#include "host/base/bytes.hpp"
#include "host/base/text.hpp"

namespace scree::detail {

using namespace std::chrono_literals;

FailureDetector::FailureDetector(ControlLink& control, SharedState& state, Clock::duration timeout)
    : control_(control),
      state_(state),
      pe_(control.routes().pe()),
      n_pes_(control.routes().n_pes()),
      timeout_(timeout) {
  for (const u32 pe : control.routes().neighbours()) {
    if (pe != pe_) neighbours_.try_emplace(pe);
  }
  control.subscribe(ControlType::heartbeat, std::bind_front(&FailureDetector::heartbeat_arrived, this));
  control.subscribe(ControlType::abort, std::bind_front(&FailureDetector::abort_arrived, this));
  control.on_heard = [this](u32 pe) {
    if (const auto at = neighbours_.find(pe); at != neighbours_.end()) at->second.silence = {};
  };
}

Clock::duration FailureDetector::heartbeat_interval() const {
  return std::min<Clock::duration>(timeout_ / 8, 1s);
}

void FailureDetector::excuse(u32 pe) {
  if (const auto at = neighbours_.find(pe); at != neighbours_.end()) at->second.knows = true;
}

void FailureDetector::lose(u32 pe, const std::string& reason) {
  // A PE that is no neighbour may have ended because of a failure that is still on its way here, and that is
  // the one to report. If it has not, its own neighbours will report it.
  if (control_.routes().is_neighbour(pe)) fail(pe, reason, departing_);
}

void FailureDetector::fail(u32 lost, const std::string& reason, bool expected) {
  excuse(lost);
  // A PE that leaves once all are in the last collective has sent its part, so that collective will complete.
  state_.latch.fail(Failure{text("scree: PE ", lost, " is lost: ", reason, " (noticed by PE ", pe_, ")"),
                            state_.epochs.position() + (expected ? 1 : 0), !expected, lost});
}

void FailureDetector::lose_silent(u32 pe, Clock::duration silence) {
  const auto is_silent = [&](const auto& neighbour) { return neighbour.second.silence > timeout_ / 2; };
  const bool alone = neighbours_.size() > 1 && std::all_of(neighbours_.begin(), neighbours_.end(), is_silent);
  // The fault may be at this end: a PE that freezes while it writes to this one's queue in shared memory
  // blocks all other senders. Those who still hear each other can tell who it was, so they get to speak
  // first.
  if (alone && silence <= timeout_ + heartbeat_interval() + 500ms) return;
  fail(pe,
       text("nothing was heard from it for ", seconds_in(timeout_), " s (SCREE_TIMEOUT)",
            alone ? text(", nor from any other PE, so PE ", pe_, " may be cut off") : ""),
       false);
  if (!alone) return;
  for (auto& neighbour : neighbours_) neighbour.second.knows = true;  // No answer would arrive.
}

void FailureDetector::watch(Clock::duration elapsed) {
  for (auto& [pe, neighbour] : neighbours_) {
    neighbour.silence += elapsed;
    neighbour.until_heartbeat -= elapsed;
    if (neighbour.until_heartbeat > 0s || state_.latch.failed()) continue;
    if (control_.send(pe, ControlType::heartbeat, 0, bytes_of(state_.activity.get())))
      neighbour.until_heartbeat = heartbeat_interval();
  }
  for (const auto& [pe, neighbour] : neighbours_) {
    if (neighbour.silence > timeout_ && !neighbour.knows) lose_silent(pe, neighbour.silence);
  }
}

/// A collective's own messages find a disagreement too, but not while a PE on their way is busy, or while a
/// kernel here waits for a PE that has skipped the epoch.
void FailureDetector::heartbeat_arrived(const ControlHeader& header, ByteView body) {
  const auto theirs = read_as<Activity>(body);
  const Activity own = state_.activity.get();
  if (theirs.doing != Activity::Doing::collective) return;
  if (own.doing == theirs.doing && own.position == theirs.position) {
    if (own.call != theirs.call)
      state_.latch.fail(describe_disagreement(pe_, own.call, header.source, theirs.call));
    return;
  }
  // The count is read first, so the id is that of the epoch that it counts, or of a later one.
  if (theirs.call.epochs < state_.epochs.epochs_opened() && reached(theirs.position, state_.epochs.epoch())) {
    state_.latch.fail(text("the PEs disagree on a collective call: PE ", pe_,
                           " has opened an epoch and will wait in its finish(), but PE ", header.source,
                           " is in ", describe(theirs.call)));
  }
}

void FailureDetector::abort_arrived(const ControlHeader& header, ByteView body) {
  const auto lost = take_front<u32>(body);
  state_.latch.fail(
      Failure{string_from(body), header.value, true, lost < n_pes_ ? std::optional(lost) : std::nullopt});
  excuse(header.source);
  excuse(lost);
}

/// Every PE tells each neighbour, and stays until it has heard from all. One that left sooner could be
/// reported as lost to a PE that does not know the real cause yet.
void FailureDetector::announce() {
  if (!state_.latch.failed()) return;
  const Failure& failure = state_.latch.failure();
  if (failure.announce && !std::exchange(announced_, true)) {
    for (const auto& neighbour : neighbours_) to_tell_.push_back(neighbour.first);
  }
  if (to_tell_.empty()) return;
  Bytes body;
  append(body, bytes_of(failure.lost.value_or(n_pes_)));
  append(body, bytes_in(failure.message.substr(0, 4096)));
  std::erase_if(to_tell_, [&](u32 pe) {
    return control_.send(pe, ControlType::abort, failure.position, body) || pe == failure.lost;
  });
}

bool FailureDetector::owes_news() const {
  const auto knows = [](const auto& neighbour) { return neighbour.second.knows.load(); };
  return state_.latch.failed() && state_.latch.failure().announce &&
         !std::all_of(neighbours_.begin(), neighbours_.end(), knows);
}

}  // namespace scree::detail
