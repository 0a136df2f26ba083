#include "host/proxy/rail.hpp"
#include "host/base/text.hpp"

namespace scree::detail {
namespace {

/// Spill above the first mark pauses the send rings of the whole job, until it is below the second.
constexpr u64 kBrakeOnBytes = 256 << 10, kBrakeOffBytes = 64 << 10;

/// What a send ring may pass in each round of the brakes. It is fixed, because an allowance that grew with
/// the spill would let handlers that multiply messages grow it without bound. Those of all PEs together stay
/// well below the spill's limit.
u64 allowance_sectors(u64 spill_limit, u32 n_pes) {
  return std::clamp<u64>(spill_limit / 8 / sizeof(Sector) / n_pes, 1, 8192);
}

/// A wait that lasts this long is told to all PEs, which then flush this often.
constexpr Clock::duration kLongWait = std::chrono::microseconds(500);

/// A step reads this much of a ring at most, so that a flood cannot keep it from its other duties.
constexpr u64 kSectorsPerStep = 4096;

constexpr std::size_t kFixedBytes = kInboxChunks * (sizeof(Chunk) + sizeof(u64));

std::size_t buffers_at(const RailOptions& options) {
  return kFixedBytes + 2 * sizeof(Sector) * options.ring_sectors;
}

RailMemory lay_out(RailCounters& counters, u8* shared, u32 ring_sectors) {
  auto* inbox = reinterpret_cast<Chunk*>(shared);
  auto* done = reinterpret_cast<u64*>(inbox + kInboxChunks);
  auto* rings = reinterpret_cast<Sector*>(done + kInboxChunks);
  return {&counters, {rings, rings + ring_sectors}, inbox, done, ring_sectors};
}

/// Leaves a cache line alone that other threads poll.
void update(Total& total, u64 value) {
  if (total.get() != value) total.set(value);
}

}  // namespace

std::size_t Rail::shared_bytes(const RailOptions& options, const Routes& routes) {
  return buffers_at(options) + Links::memory_needed(routes, options.buffer_bytes);
}

Rail::Rail(JobState& job, RailOptions options, RailCounters& counters, u8* shared,
           std::unique_ptr<Transport> transport)
    : job_(job),
      options_(std::move(options)),
      memory_(lay_out(counters, shared, options_.ring_sectors)),
      totals_(job.n_pes),
      links_(job, options_, totals_, shared + buffers_at(options_), std::move(transport)),
      router_(links_, options_, totals_),
      inbox_(memory_, links_, job, options_.origin),
      sends_(memory_, Ring::send, options_.origin),
      replies_(memory_, Ring::handler, options_.origin),
      brake_round_(links_.brake_round()),
      allowed_until_(options_.origin),
      get_window_(std::clamp<u64>(u64{8192} * job.n_pes, 1 << 16, 1 << 20)),
      quiet_position_(options_.origin) {
  counters.quiet = static_cast<u32>(options_.origin);
  for (Total* total : {&sent_, &applied_, &answerable_, &done_chunks_}) total->set(options_.origin);
  settled_.set(options_.origin - 2);
  if (options_.logged) log_ = std::make_unique<RailLog>(options_.traced);
}

Counts Rail::counts() const {
  // Applied first: what a message caused is counted as sent before the message is counted as applied.
  const u64 applied = applied_.get(), sent = sent_.get();
  return {sent, applied, answerable_.get()};
}

bool Rail::step(Clock::time_point now) {
  bool moved = links_.poll();
  if (job_.failed()) return moved;
  // Pairs with the release in Core::await_termination. Read before the send ring, which then holds all that
  // it ever will.
  const u64 ended = job_.finishing.load(std::memory_order_acquire);

  if (log_) log_->sample(now, sends_.full(), (waits() & kCredit) != 0, totals_);

  if (const u64 round = links_.brake_round(); std::exchange(brake_round_, round) != round)
    allowed_until_ = sends_.position() + allowance_sectors(options_.spill_limit, job_.n_pes);
  // The spill would take every credit, so now and then the send ring has the first choice.
  bool sending = false;
  if (!spill_.empty() && (sends_first_ || (links_.braked() && !reached(sends_.position(), allowed_until_)))) {
    sending = drain_sends();
    sends_first_ = sends_blocked_ && !sending;
  }
  // Replies are drained whether or not the send ring is stuck: appliers wait for this ring.
  moved |= drain_spill();
  moved |= drain_replies();
  moved |= retire();
  sending |= drain_sends();
  serve_waiters(now, sending);
  moved |= sending;
  moved |= tend_fence();
  watch_spill();

  moved |= inbox_.publish();
  const bool finishing = ended == job_.epoch.load() && sends_.empty() && inbox_.idle() && spill_.empty();
  moved |= router_.step(now, finishing);
  links_.send_pending();
  moved |= inbox_.publish();  // what this PE has just sent to itself

  update(waits_, current_waits());
  update(pending_chunks_, inbox_.pending());
  update(done_chunks_, inbox_.done());
  update(settled_, finishing && router_.empty() && inbox_.idle() && quiet_.idle() ? ended : ended - 1);
  return moved;
}

/// Must come before any of the record's messages can leave; see termination.hpp.
void Rail::count(const Record& record) {
  const Head head = record.head();
  if (is_request(head.opcode()) || head.opcode() == Opcode::send) answerable_.add(head.count());
  if (head.opcode() == Opcode::get_into) gets_ += head.count();
  if (is_request(head.opcode()) && response_to(head.opcode()) == Opcode::fetch_result)
    unanswered_ += head.count();
  sent_.add(head.count());
  totals_.records.add(head.count() != 0 ? 1 : 0);
  totals_.record_messages.add(head.count());
}

/// Takes a record from message `next` on, and returns whether all of it is taken.
bool Rail::take(const Record& record, u32& next) {
  switch (record.head().opcode()) {
    case Opcode::wait_begins:
      waiters_ += record.head().target();
      router_.hurry_all(true);
      return true;
    case Opcode::wait_ends: waiters_ -= record.head().target(); return true;
    case Opcode::quiet: quiet_.marker(sends_.position() + record.sectors()); return true;
    case Opcode::signal:
      signals_.push(record);
      quiet_.signal_held();
      return true;
    default:
      next = router_.take(record, next);
      if (next < record.head().count()) return false;
      next = 0;
      return true;
  }
}

bool Rail::drain_spill() {
  if (spill_.empty()) return false;
  const u64 bytes = spill_.bytes();
  const u32 next = next_spilled_;
  while (!spill_.empty() && take(spill_.front(), next_spilled_)) spill_.pop();
  if (spill_.empty()) router_.hurry_all(false);  // somebody may have asked for these replies meanwhile
  return spill_.bytes() != bytes || next_spilled_ != next;
}

bool Rail::drain_replies() {
  const u64 start = replies_.position();
  while (replies_.position() - start < kSectorsPerStep) {
    const std::optional<Record> record = replies_.front();
    if (!record) break;
    count(*record);
    if (!spill_.empty() || !take(*record, next_spilled_)) spill_.push(*record);
    replies_.pop(*record);
  }
  replies_.release();
  return replies_.position() != start;
}

/// Outstanding gets are kept within a window, which bounds the replies that this PE can pile up elsewhere. It
/// reopens only when half empty, or batches would shrink to whatever the last replies made room for.
bool Rail::held_for_gets() {
  gets_throttled_ = gets_ >= (gets_throttled_ ? get_window_ / 2 : get_window_);
  return gets_throttled_ || fence_awaits_gets_;
}

bool Rail::drain_sends() {
  const u64 start = sends_.position();
  const u32 next = next_send_;
  sends_blocked_ = false;
  // The fence that a marker waits for needs nothing more from this ring.
  const bool far_ahead = start - quiet_position_ >= kMaxCounterStep / 2;
  // A record that is begun is always completed: its gets already count as outstanding, and a fence may wait
  // for them.
  const auto paused = [&] {
    return far_ahead || (links_.braked() && reached(sends_.position(), allowed_until_));
  };
  while (sends_.position() - start < kSectorsPerStep && (send_counted_ || !paused())) {
    if (held_for_gets() && !send_counted_) {
      router_.press(nullptr);
      break;
    }
    const std::optional<Record> record = sends_.front();
    if (!record) break;
    if (!std::exchange(send_counted_, true)) count(*record);
    sends_blocked_ = !take(*record, next_send_);
    if (sends_blocked_) break;
    send_counted_ = false;
    sends_.pop(*record);
  }
  sends_.release();
  if (!quiet_.has_marker()) declare_quiet(sends_.position());
  return sends_.position() != start || next_send_ != next;
}

bool Rail::retire() {
  const u64 before = inbox_.done();
  const Inbox::Retired retired = inbox_.retire(replies_.position());
  if (retired.messages != 0) applied_.add(retired.messages);
  gets_ -= retired.replies;
  unanswered_ -= retired.answers;
  if (gets_ == 0) fence_awaits_gets_ = false;
  return inbox_.done() != before;
}

void Rail::declare_quiet(u64 position) {
  if (std::exchange(quiet_position_, position) == position) return;
  // Pairs with the acquire of those who wait in quiet().
  std::atomic_ref(memory_.counters->quiet).store(static_cast<u32>(position), std::memory_order_release);
}

bool Rail::tend_fence() {
  bool moved = false;
  if (quiet_.fence_up()) {
    if (!fence_.passed(links_) || fence_awaits_gets_) return false;
    if (const std::optional<u64> position = quiet_.lower_fence()) declare_quiet(*position);
    signalled_.clear();
    moved = true;
  }
  moved |= release_signals();
  if (!quiet_.wants_fence()) return moved;

  quiet_.raise_fence();
  // Replies come back in no order, so only a count of zero proves that the earlier ones are in. The send ring
  // waits until then.
  fence_awaits_gets_ = quiet_.covers_marker() && gets_ != 0;
  router_.press(&fence_);
  return true;
}

bool Rail::release_signals() {
  bool moved = false;
  for (; quiet_.may_release(); moved = true) {
    const Record record = signals_.front();
    const u32 count = record.head().count();
    // Flags that hash alike are merely ordered without need.
    const auto flag = [&](u32 j) { return record.address(j) * kMaxArrays + record.head().target(); };
    bool repeats = false;
    for (u32 j = 0; j < count; ++j) repeats |= signalled_.contains(flag(j));
    // A second signal to a flag waits for the first, or the older value might stay.
    if (next_signal_ == 0 && repeats) {
      quiet_.hold_the_rest();
      return true;
    }
    next_signal_ = router_.take(record, next_signal_);
    for (u32 j = 0; j < count; ++j) router_.hurry(record.pe(j));
    if (next_signal_ < count) break;
    for (u32 j = 0; j < count; ++j) signalled_.insert(flag(j));
    next_signal_ = 0;
    signals_.pop();
    quiet_.signal_released();
  }
  return moved;
}

u64 Rail::current_waits() {
  const auto flag = [](bool holds, RailWait wait) { return holds ? wait : u64{0}; };
  return flag(sends_blocked_ || !spill_.empty() || router_.forwarding_blocked(), kCredit) |
         flag(links_.braked(), kBrake) | flag(unanswered_ != 0, kAnswer) | flag(!quiet_.idle(), kQuiet) |
         flag(waiters_ != 0, kWaitUntil) |
         flag(inbox_.idle() && !links_.arrivals(Hop::last).empty(), kEarlyBatch) |
         flag(!inbox_.idle(), kApplier);
}

void Rail::watch_spill() {
  const u64 bytes = spill_.bytes() + signals_.bytes();
  if (bytes > totals_.peak_spill_bytes.get()) totals_.peak_spill_bytes.set(bytes);
  if (bytes > options_.spill_limit) {
    // Blocking here would deadlock: the handlers that wait would hold the credits that the spill needs.
    throw Error(
        text("the spill of messages that handlers sent and that could not leave yet has passed its limit of ",
             size_text(static_cast<double>(options_.spill_limit)),
             " per rail; send less per epoch or raise SCREE_SPILL_LIMIT"));
  }
  const u64 mark = links_.own_brake_on() ? kBrakeOffBytes : kBrakeOnBytes;
  const bool on = bytes > std::min(mark, options_.spill_limit / 4);
  const u64 departed = spill_.departed() + signals_.departed();
  const bool turned_over = departed >= turnover_at_;
  if (turned_over || on != links_.own_brake_on()) turnover_at_ = departed + bytes;
  sends_first_ |= turned_over && sends_blocked_;
  links_.set_brake(on, turned_over);
}

/// What a waiting thread needs may be sent after it has begun to wait, by another thread, a handler or
/// another PE.
void Rail::serve_waiters(Clock::time_point now, bool sending) {
  if (waiters_ == 0) no_waiter_at_ = now;
  links_.set_waiting(now - no_waiter_at_ >= kLongWait);
  if ((waiters_ != 0 && !sending) || (links_.anyone_waiting() && now - hurried_at_ >= kLongWait)) {
    router_.hurry_all(true);
    hurried_at_ = now;
  }
}

}  // namespace scree::detail
