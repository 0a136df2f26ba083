#include "host/rail/rail.hpp"

#include "host/store/store.hpp"

namespace scree::detail {
namespace {

/// A step reads this much of a ring at most, so that a flood cannot keep it from its other duties.
constexpr u64 kSectorsPerStep = 4096;

constexpr std::size_t kFixedBytes = kInboxChunks * (sizeof(Chunk) + sizeof(u64));

std::size_t buffers_at(const EngineOptions& options) {
  return kFixedBytes + 2 * sizeof(Sector) * options.ring_sectors;
}

RailMemory lay_out(RailCounters& counters, u8* shared, u32 ring_sectors) {
  auto* inbox = reinterpret_cast<Chunk*>(shared);
  auto* done = reinterpret_cast<u64*>(inbox + kInboxChunks);
  auto* rings = reinterpret_cast<Sector*>(done + kInboxChunks);
  return {&counters, {rings, rings + ring_sectors}, inbox, done, ring_sectors};
}

}  // namespace

std::size_t Rail::shared_bytes(const EngineOptions& options, const Routes& routes) {
  return buffers_at(options) + BufferPool::memory_needed(routes, options.buffer_bytes);
}

Rail::Rail(const Routes& routes, const EngineOptions& options, SharedState& state, RailCounters& counters,
           u8* shared, std::unique_ptr<Transport> transport)
    : state_(state),
      memory_(lay_out(counters, shared, options.ring_sectors)),
      totals_(routes.n_pes()),
      control_(routes, transport.get(), totals_.control_bytes),
      channels_(control_, transport.get(), shared + buffers_at(options), options, totals_, state.latch),
      brake_(control_, options),
      route_(make_route(channels_, state.epochs, options, totals_)),
      ordering_(*route_, counters.quiet, routes.n_pes(), options.counter_start),
      waiters_(*route_, control_),
      inbox_(memory_, channels_, state, options.counter_start),
      send_ring_(memory_, Ring::send, options.counter_start),
      handler_ring_(memory_, Ring::handler, options.counter_start),
      log_(options.logged ? std::make_unique<RailLog>(options.traced) : nullptr),
      transport_(std::move(transport)) {
  for (Total* total : {&status_.sent, &status_.applied, &status_.answerable, &status_.done_chunks})
    total->set(options.counter_start);
  status_.settled.set(state.epochs.sealed());
}

bool Rail::step(Clock::time_point now) {
  bool moved = transport_ && transport_->poll();
  moved |= control_.relay();
  if (state_.latch.failed()) return moved;
  const u64 sealed = state_.epochs.sealed();  // The send ring of a sealed epoch holds all that it ever will.
  if (log_) log_->sample(now, send_ring_.full(), (status_.waits.get() & kCredit) != 0, totals_);

  // The spill would take every credit, so now and then the send ring has the first choice.
  brake_.renew_allowance(send_ring_.position());
  bool sending = false;
  if (!spill_.empty() && (sends_first_ || (brake_.is_on() && !brake_.holds(send_ring_.position())))) {
    sending = read_send_ring();
    sends_first_ = sends_blocked_ && !sending;
  }
  // The handler ring is drained whether or not the send ring is stuck, because appliers wait for it.
  moved |= read_spill();
  moved |= read_handler_ring();
  moved |= retire();
  sending |= read_send_ring();
  waiters_.step(now, sending);
  moved |= ordering_.step() || sending;
  weigh_spill();

  moved |= inbox_.publish();
  const bool finishing =
      sealed == state_.epochs.epoch() && send_ring_.empty() && inbox_.idle() && spill_.empty();
  moved |= route_->step(now, finishing);
  channels_.retry();
  control_.send_notices();
  moved |= inbox_.publish();  // This PE may just have sent to itself.

  status_.waits.update(current_waits());
  status_.pending_chunks.update(inbox_.pending());
  status_.done_chunks.update(inbox_.done());
  status_.settled.update(finishing && route_->empty() && inbox_.idle() && ordering_.idle() ? sealed
                                                                                           : sealed - 1);
  return moved;
}

/// This must come before any of the record's messages can leave; see termination.hpp.
[[gnu::always_inline]] inline void Rail::count(const Record& record) {
  const Opcode op = record.head().opcode();
  const u32 messages = record.head().count();
  if (is_request(op) || op == Opcode::send) status_.answerable.add(messages);
  if (op == Opcode::get_into || op == Opcode::map_get) ordering_.gets_sent(messages);
  for (u32 j = 0; op == Opcode::get_n && j < messages; ++j)
    ordering_.gets_sent(StripHeader(record.word(j, 0)).words());
  if (is_request(op) && result_for(op) == Opcode::fetch_result) unanswered_ += messages;
  status_.sent.add(messages);
  totals_.records.add(messages != 0 ? 1 : 0);
  totals_.record_messages.add(messages);
}

/// Takes a record from message `next` on, and returns whether all of it is taken.
[[gnu::always_inline]] inline bool Rail::take(const Record& record, u32& next) {
  switch (record.head().opcode()) {
    case Opcode::wait_begins: waiters_.add(record.head().target()); return true;
    case Opcode::wait_ends: waiters_.remove(record.head().target()); return true;
    case Opcode::quiet: ordering_.add_quiet(send_ring_.position() + record.sectors()); return true;
    case Opcode::signal: ordering_.hold_signals(record); return true;
    default:
      next = route_->take(record, next);
      if (next < record.head().count()) return false;
      next = 0;
      return true;
  }
}

void Rail::send_for_handlers(const Record& record) {
  count(record);
  if (!spill_.empty() || !take(record, spill_.taken)) spill_.push(record);
}

/// Applies messages for which a GPU's container had no room. They are not counted again: their chunk counts
/// as applied only once the handler ring has been read past them.
void Rail::take_overflow(const Record& record) {
  const Head head = record.head();
  Store& store = *state_.arrays[head.target()].store;
  const Columns messages(record);
  if (!is_lookup(head.opcode())) return store.apply(messages);

  struct Results {
    const Record& lookups;
    const u64* values;
    u32 key_words;

    u64 address(std::size_t j) const { return lookups.pe(j); }
    u64 word(std::size_t j, std::size_t k) const {
      return k == 0 ? lookups.word(j, key_words) : values[(k - 1) * lookups.head().count() + j];
    }
  };
  const Head result = result_kind(head.opcode(), store.shape.value_bytes)
                          .with_count(head.count())
                          .with(Head::kUrgent, head.has(Head::kUrgent));
  const Addressing addressing = Addressing::to_many(0);
  std::vector<u64> values(std::size_t{head.count()} * words_for(store.shape.value_bytes));
  std::vector<Sector> sectors(RecordShape(result, addressing).sectors());
  store.look_up(messages, values.data());
  fill_record(sectors.data(), result, addressing, 0, Results{record, values.data(), store.shape.key_words()});
  sectors[0].words[kHeadWord] = result.bits();
  send_for_handlers(Record(sectors.data()));
}

bool Rail::read_spill() {
  if (spill_.empty()) return false;
  const u64 bytes = spill_.bytes();
  const u32 next = spill_.taken;
  while (!spill_.empty() && take(spill_.front(), spill_.taken)) spill_.pop();
  if (spill_.empty()) route_->flush_all(false);  // Somebody may have asked for these results meanwhile.
  return spill_.bytes() != bytes || spill_.taken != next;
}

bool Rail::read_handler_ring() {
  const u64 start = handler_ring_.position();
  while (handler_ring_.position() - start < kSectorsPerStep) {
    const std::optional<Record> record = handler_ring_.front();
    if (!record) break;
    record->head().overflows() ? take_overflow(*record) : send_for_handlers(*record);
    handler_ring_.pop(*record);
  }
  handler_ring_.release();
  return handler_ring_.position() != start;
}

bool Rail::read_send_ring() {
  const u64 start = send_ring_.position();
  const u32 next = next_send_;
  sends_blocked_ = false;
  while (send_ring_.position() - start < kSectorsPerStep) {
    // A record that is begun is always completed, because a fence may already wait for its gets.
    if (!send_counted_ && (ordering_.too_far_ahead(start) || brake_.holds(send_ring_.position()))) break;
    if (ordering_.holds_ring_for_gets() && !send_counted_) {
      route_->request_acks();
      break;
    }
    const std::optional<Record> record = send_ring_.front();
    if (!record) break;
    if (!std::exchange(send_counted_, true)) count(*record);
    sends_blocked_ = !take(*record, next_send_);
    if (sends_blocked_) break;
    send_counted_ = false;
    send_ring_.pop(*record);
  }
  send_ring_.release();
  ordering_.ring_read_to(send_ring_.position());
  return send_ring_.position() != start || next_send_ != next;
}

bool Rail::retire() {
  const u64 before = inbox_.done();
  const Inbox::Retired retired = inbox_.retire(handler_ring_.position());
  if (retired.messages != 0) status_.applied.add(retired.messages);
  ordering_.gets_returned(retired.get_results);
  unanswered_ -= retired.fetch_results;
  return inbox_.done() != before;
}

void Rail::weigh_spill() {
  const RecordQueue& signals = ordering_.held_signals();
  const u64 bytes = spill_.bytes() + signals.bytes();
  if (bytes == 0 && !brake_.is_on_here()) return;
  totals_.peak_spill_bytes.update(std::max(bytes, totals_.peak_spill_bytes.get()));
  const bool turned_over = brake_.weigh_spill(bytes, spill_.departed() + signals.departed());
  sends_first_ |= turned_over && sends_blocked_;
}

u64 Rail::current_waits() const {
  const auto flag = [](bool holds, RailWait wait) { return holds ? wait : u64{0}; };
  return flag(sends_blocked_ || !spill_.empty() || route_->forwarding_blocked(), kCredit) |
         flag(brake_.is_on(), kBrake) | flag(unanswered_ != 0, kResult) | flag(!ordering_.idle(), kQuiet) |
         flag(waiters_.any(), kWaitUntil) | flag(inbox_.holds_early_batch(), kEarlyBatch) |
         flag(!inbox_.idle(), kApplier);
}

}  // namespace scree::detail
