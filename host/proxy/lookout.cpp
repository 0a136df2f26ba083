#include "host/proxy/lookout.hpp"
#include "host/base/bytes.hpp"
#include "host/base/text.hpp"

namespace scree::detail {

using namespace std::chrono_literals;

Lookout::Lookout(JobState& job, Links& links, Clock::duration timeout, Watch watch)
    : job_(job),
      links_(links),
      timeout_(timeout),
      watch_(std::move(watch)),
      neighbours_(job.routes.neighbours().size() - 1) {
  Neighbour* next = neighbours_.data();
  for (const u32 pe : job.routes.neighbours()) {
    if (pe != job.pe) next++->pe = pe;
  }
}

Lookout::Neighbour* Lookout::find(u32 pe) {
  const auto at = std::partition_point(neighbours_.begin(), neighbours_.end(),
                                       [&](const Neighbour& neighbour) { return neighbour.pe < pe; });
  return at != neighbours_.end() && at->pe == pe ? &*at : nullptr;
}

Clock::duration Lookout::heartbeat_interval() const { return std::min<Clock::duration>(timeout_ / 8, 1s); }

void Lookout::excuse(u32 pe) {
  if (Neighbour* neighbour = find(pe)) neighbour->knows = true;
}

void Lookout::lose(u32 pe, const std::string& reason, bool expected) {
  excuse(pe);
  // A PE that leaves once all are in the last collective has sent its part, and that collective will
  // complete.
  job_.fail(Failure{text("scree: PE ", pe, " is lost: ", reason, " (noticed by PE ", job_.pe, ")"),
                    job_.completed.load() + (expected ? 1 : 0), !expected, pe});
}

void Lookout::lose_silent(const Neighbour& silent) {
  const auto quiet = [&](const Neighbour& neighbour) { return neighbour.silence > timeout_ / 2; };
  const bool alone = neighbours_.size() > 1 && std::all_of(neighbours_.begin(), neighbours_.end(), quiet);
  // The fault may be at this end: a PE that freezes while it writes to this one's queue in shared memory
  // blocks all other senders. Those who still hear each other can tell who it was, so they get to speak
  // first.
  if (alone && silent.silence <= timeout_ + heartbeat_interval() + 500ms) return;
  lose(silent.pe,
       text("nothing was heard from it for ", seconds_in(timeout_), " s (SCREE_TIMEOUT)",
            alone ? text(", nor from any other PE, so PE ", job_.pe, " may be cut off") : ""),
       false);
  if (!alone) return;
  for (Neighbour& neighbour : neighbours_) neighbour.knows = true;  // No confirmation would arrive.
}

void Lookout::watch(Clock::duration elapsed) {
  // Any other PE may have ended for a cause that has yet to get here. If not, its neighbours will tell.
  while (const auto ended = watch_ ? watch_() : std::nullopt) {
    if (find(ended->first) != nullptr) lose(ended->first, ended->second);
  }
  for (Neighbour& neighbour : neighbours_) {
    neighbour.silence += elapsed;
    neighbour.until_heartbeat -= elapsed;
    if (neighbour.until_heartbeat <= 0s && !job_.failed()) {
      const Activity activity = job_.activity();
      if (links_.send_control(neighbour.pe, ControlType::heartbeat, 0, bytes_of(activity)))
        neighbour.until_heartbeat = heartbeat_interval();
    }
  }
  for (const Neighbour& neighbour : neighbours_) {
    if (neighbour.silence > timeout_ && !neighbour.knows) lose_silent(neighbour);
  }
}

/// Letters find a disagreement too, but not while a PE on their way is busy, or a kernel here waits for a PE
/// that has skipped the epoch.
void Lookout::heartbeat_arrived(u32 pe, ByteView body) {
  const auto theirs = read_as<Activity>(body);
  const Activity own = job_.activity();
  if (theirs.doing != Activity::Doing::collective) return;
  if (own.doing == theirs.doing && own.position == theirs.position) {
    if (own.call != theirs.call) job_.fail(describe_disagreement(job_.pe, own.call, pe, theirs.call));
  } else if (theirs.epochs < own.epochs && reached(theirs.position, own.last_epoch)) {
    job_.fail(text("the PEs disagree on a collective call: PE ", job_.pe,
                   " has opened an epoch and will wait in its finish(), but PE ", pe, " is in ",
                   describe(theirs.call)));
  }
}

void Lookout::abort_arrived(const ControlHeader& header, ByteView body) {
  const auto lost = take_front<u32>(body);
  job_.fail(
      Failure{string_from(body), header.value, true, lost < job_.n_pes ? std::optional(lost) : std::nullopt});
  excuse(header.source);
  excuse(lost);
}

/// Every PE tells each neighbour, and stays until it has heard from all. One that left sooner could be
/// reported as lost to a PE that does not know the real cause yet.
void Lookout::announce_failure() {
  const Failure& failure = job_.failure();
  if (failure.announce && !std::exchange(announced_, true)) {
    for (const Neighbour& neighbour : neighbours_) to_tell_.push_back(neighbour.pe);
  }
  if (to_tell_.empty()) return;
  Bytes body;
  append(body, bytes_of(failure.lost.value_or(job_.n_pes)));
  append(body, bytes_in(failure.message.substr(0, 4096)));
  std::erase_if(to_tell_, [&](u32 pe) {
    return links_.send_control(pe, ControlType::abort, failure.position, body) || pe == failure.lost;
  });
}

bool Lookout::owes_news() const {
  const auto knows = [](const Neighbour& neighbour) { return neighbour.knows.load(); };
  return job_.failed() && job_.failure().announce &&
         !std::all_of(neighbours_.begin(), neighbours_.end(), knows);
}

}  // namespace scree::detail
