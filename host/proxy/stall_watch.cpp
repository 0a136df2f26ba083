#include "host/proxy/stall_watch.hpp"
#include "host/base/bytes.hpp"
#include "host/base/text.hpp"

#include <iostream>

namespace scree::detail {
namespace {

std::string describe_waiting(const Activity& activity, u64 waits) {
  std::string words;
  switch (activity.doing) {
    case Activity::Doing::elsewhere: words = "in the program's own code"; break;
    case Activity::Doing::loop: words = "in for_each()"; break;
    case Activity::Doing::finish: words = "in finish(), waiting for its own kernels and handlers"; break;
    case Activity::Doing::collective:
      words = text("in ", name_of(activity.call.kind), ", waiting for other PEs");
  }
  constexpr std::pair<RailWait, const char*> kWords[] = {
      {kWaitUntil, "a thread is in wait_until()"},
      {kAnswer, "a thread waits for another PE's value"},
      {kQuiet, "quiet() or a signal waits for earlier messages"},
      {kCredit, "messages wait for their destination to take earlier ones"},
      {kBrake, "sending is paused until some PE's spill shrinks"},
      {kEarlyBatch, "messages wait for an epoch that it has not opened"},
      {kApplier, "messages wait to be applied"}};
  for (const auto& [wait, more] : kWords) {
    if ((waits & wait) != 0) words += text("; ", more);
  }
  return words;
}

/// "PEs 0-3, 7"
std::string list_of(const std::vector<u32>& ascending) {
  std::string list = ascending.size() == 1 ? "PE " : "PEs ";
  for (std::size_t first = 0, last = 0; first < ascending.size(); first = ++last) {
    while (last + 1 < ascending.size() && ascending[last + 1] == ascending[last] + 1) ++last;
    list += text(first == 0 ? "" : ", ", ascending[first], last == first ? "" : text("-", ascending[last]));
  }
  return list;
}

}  // namespace

void StallWatch::watch(Clock::duration elapsed) {
  const Pulse pulse = probe_();
  const u64 progress = pulse.messages + job_.completed;
  still_ += elapsed;
  unreported_ += elapsed;
  const Activity::Doing doing = job_.activity().doing;
  const bool waits =
      pulse.waits != 0 || doing == Activity::Doing::finish || doing == Activity::Doing::collective;
  if (std::exchange(progress_, progress) != progress) still_ = unreported_ = {};
  if (!waits) unreported_ = {};
  if (unreported_ > patience_ && links_.send_control(0, ControlType::stalled, 0)) unreported_ = {};

  while (inquiry_ && inquiry_->asked < job_.n_pes &&
         links_.send_control(inquiry_->asked, ControlType::inquiry, inquiry_->number)) {
    ++inquiry_->asked;
  }
  if (to_answer_) testify(*to_answer_);
}

void StallWatch::testify(u64 inquiry) {
  Bytes body;
  append(body, bytes_of(Testimony{progress_, still_}));
  append(body, bytes_in(describe_waiting(job_.activity(), probe_().waits)));
  if (links_.send_control(0, ControlType::testimony, inquiry, body)) to_answer_.reset();
}

void StallWatch::control_arrived(const ControlHeader& header, ByteView body) {
  if (header.type == ControlType::inquiry) {
    to_answer_ = header.value;
  } else if (header.type == ControlType::stalled) {
    if (!inquiry_) inquiry_.emplace(Inquiry()).number = ++inquiries_;
  } else if (inquiry_ && header.value == inquiry_->number) {
    const auto testimony = take_front<Testimony>(body);
    inquiry_->progress += testimony.progress;
    inquiry_->still = std::min(inquiry_->still, testimony.still);
    inquiry_->pes[string_from(body)].push_back(header.source);
    if (++inquiry_->answered == job_.n_pes) conclude();
  }
}

void StallWatch::conclude() {
  Inquiry inquiry = *std::exchange(inquiry_, std::nullopt);
  if (inquiry.still < patience_ / 2 || std::exchange(warned_at_, inquiry.progress) == inquiry.progress)
    return;
  std::map<u32, std::string> lines;  // by their first PE
  for (auto& [words, pes] : inquiry.pes) {
    std::sort(pes.begin(), pes.end());
    lines[pes.front()] = text("  ", list_of(pes), ": ", words, '\n');
  }
  const auto tenths = std::chrono::round<std::chrono::duration<i64, std::deci>>(inquiry.still);
  std::string warning =
      text("scree: warning: every PE is alive, but nothing has moved for ", seconds_in(tenths), " s\n");
  for (const auto& line : lines) warning += line.second;
  std::cerr << warning;
}

}  // namespace scree::detail
