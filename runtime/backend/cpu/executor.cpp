#include "runtime/backend/cpu/executor.hpp"

#include "host/base/text.hpp"
#include "runtime/backend/cpu/apply.hpp"

namespace scree::detail {
namespace {

using namespace std::chrono_literals;

/// A sender serves its inboxes once per this many messages: seldom enough to be cheap, and often enough for
/// its records to be still in cache when it sorts them itself.
constexpr u32 kMessagesPerServing = 8192;

/// A loop publishes stages that are not full once they have had this long each to fill. However many it
/// alternates between, their records are then long enough to be worth their fixed cost.
constexpr Clock::duration kPatiencePerStage = 10us;

bool is_live(const ArrayEntry& entry, u32 id) {
  return entry.id.load(std::memory_order_acquire) == id && !entry.freed;  // pairs with Core::make_array
}

u32 least_used(const std::vector<RingWriter>& rails) {
  const auto is_behind = [](const RingWriter& a, const RingWriter& b) {
    return !reached(a.tail(), b.tail());
  };
  return std::min_element(rails.begin(), rails.end(), is_behind) - rails.begin();
}

}  // namespace

/// Holds the token, unless this thread has it already.
class CpuWorker::Token {
 public:
  template <class... How>
  explicit Token(CpuWorker& worker, How... how) : worker_(worker) {
    if (worker.holds_token()) return;
    lock_ = std::unique_lock(worker.token_, how...);
    if (lock_) worker.holder_.store(std::this_thread::get_id(), std::memory_order_relaxed);
  }
  Token(const Token&) = delete;
  Token& operator=(const Token&) = delete;
  ~Token() {
    if (lock_) worker_.holder_.store({}, std::memory_order_relaxed);
  }

 private:
  CpuWorker& worker_;
  std::unique_lock<std::mutex> lock_;
};

CpuWorker::Side::Side(CpuWorker& worker, Ring ring)
    : publisher(worker.job_.n_pes, worker.fabric_.options().presort,
                std::bind_front(&CpuWorker::await_room, &worker, ring)) {
  for (const auto& own : worker.fabric_.rails())
    writers.emplace_back(own->memory(), ring, worker.fabric_.options().rail.origin);
}

CpuWorker::CpuWorker(Fabric& fabric)
    : fabric_(fabric),
      job_(fabric.job()),
      distributions_(kMaxArrays),
      next_chunk_(fabric.rails().size(), fabric.options().rail.origin),
      sides_{{{*this, Ring::send}, {*this, Ring::handler}}} {}

void CpuWorker::open(const ContextState& context, const HandlerCode& code) {
  const Token token(*this);
  context_ = context;
  apply_handlers_ = code.apply_on_cpu;
  std::memcpy(handlers_, code.handlers, code.handlers_bytes);
}

void CpuWorker::close() {
  const Token token(*this);
  context_.reset();
  for (Side& own : sides_) own.stages.close_all();  // None is open, unless the job has failed.
}

void CpuWorker::run(const LoopCode& loop) {
  const Token token(*this);
  try {
    // Stretches of iterations are sized by the clock, so that slow bodies too publish and serve in good time.
    // The rail changes only between stretches, so with several the first is short.
    std::size_t stretch = fabric_.rails().size() == 1 ? 16 : 1;
    Clock::time_point start = Clock::now(), published = start;
    for (std::size_t done = 0; done < loop.iterations && !job_.failed();) {
      const std::size_t end = done + std::min(stretch, loop.iterations - done);
      loop.run_on_cpu(loop.context, loop.body, std::exchange(done, end), end);
      Side& sends = side(Ring::send);
      const Clock::time_point now = Clock::now();
      if (done == loop.iterations || now - published >= sends.stages.size() * kPatiencePerStage) {
        publish(Ring::send, false);
        published = Clock::now();  // The time that publishing takes must not count as time to fill.
        sends.rail = least_used(sends.writers);
      }
      unserved_ = 0;
      serve();

      // Serving does not count, or handlers that never pause would leave the loop one iteration a turn.
      const Clock::duration took = now - std::exchange(start, Clock::now());
      if (took < 50us) stretch *= 2;
      if (took > 200us) stretch = (stretch + 1) / 2;
    }
  } catch (const Interrupted&) {  // finish() throws the cause
  }
}

bool CpuWorker::drain() {
  const Token token(*this, std::try_to_lock);
  return holds_token() && context_ ? serve() : fabric_.poll_inline();
}

void CpuWorker::fault(const Fault& fault) {
  job_.fail(describe(fault));
  if (!holds_token()) fabric_.raise();  // called outside any loop, so there may be no finish() to come
}

void CpuWorker::interrupt() {
  if (!holds_token()) fabric_.raise();
  throw Interrupted{};
}

bool CpuWorker::admits(Opcode call, u64 epoch, std::optional<u32> array) {
  if (job_.failed() && holds_token()) return false;
  if (!context_ || context_->epoch != epoch) {
    fault({FaultCode::finished_epoch, call, 0, 0});
  } else if (array && !is_live(job_.arrays[slot_of(*array)], *array)) {
    fault({FaultCode::freed_array, call, 0, 0});
  }
  return !job_.failed();
}

bool CpuWorker::renew(Ring ring, Head kind, u64 epoch) {
  if (!admits(kind.opcode(), epoch, has_offset(kind.opcode()) ? std::optional(kind.target()) : std::nullopt))
    return false;
  Stage& stage = context_->stages[Stage::slot_for(ring, kind)];
  StagingPool& stages = side(ring).stages;
  if (stage.cursor != 0) {
    publish_block(ring, StagingPool::block_of(stage), false);
    if (ring == Ring::send && unserved_ >= kMessagesPerServing) {
      const Token token(*this);
      unserved_ = 0;
      serve();
    }
  } else {
    if (stages.size() == StagingPool::kMostBlocks) publish(ring, false);
    stages.open(stage);
  }
  Block& block = StagingPool::block_of(stage);
  block.kind = kind.kind().with(Head::kUniform, kind.has(Head::kUniform));
  if (kind.has(Head::kUniform)) block.words[Stage::capacity(1)] = 1;
  stage.cursor = Stage::key_of(kind, epoch);
  return true;
}

void CpuWorker::publish(Ring ring, bool urgent) {
  StagingPool& stages = side(ring).stages;
  for (u32 k = 0; k < stages.size(); ++k) publish_block(ring, stages[k], urgent);
  stages.close_all();
}

void CpuWorker::publish_block(Ring ring, Block& block, bool urgent) {
  Side& own = side(ring);
  const auto count = static_cast<u32>(block.stage->cursor & Stage::kCountMask);
  block.stage->cursor -= count;
  const Head head = block.kind.with_count(count).with(
      Head::kUrgent, urgent || own.urgent || block.kind.opcode() == Opcode::fetch_result);
  const Distribution* array = has_offset(head.opcode()) ? &distributions_[slot_of(head.target())] : nullptr;
  own.publisher.publish({head, block.words, array}, own.writers[own.rail]);
  fabric_.wake();
  if (ring == Ring::send) unserved_ += count;
}

bool CpuWorker::await_room(Ring ring, RingWriter& writer, u32 sectors) {
  fabric_.wake();
  return await(ring, [&] { return writer.has_room(sectors); });
}

/// False if the job fails first. A sender applies meanwhile; a handler only waits for the proxy.
template <class Ready>
bool CpuWorker::await(Ring ring, Ready ready) {
  if (ready()) return true;
  const Token token(*this);
  for (Backoff backoff(fabric_.options().oversubscribed); !job_.failed();) {
    const bool moved = ring == Ring::send ? serve() : fabric_.poll_inline();
    if (ready()) return true;
    if (moved) {
      backoff.reset();
    } else {
      backoff.pause();
    }
  }
  return false;
}

void CpuWorker::poll() {
  publish(Ring::send, false);
  unserved_ = 0;
  serve();
}

bool CpuWorker::serve() {
  const bool moved = fabric_.poll_inline();
  bool applied = false;
  for (u32 rail = 0; rail < next_chunk_.size(); ++rail) applied |= serve_rail(rail);
  if (applied) {
    // Credits and replies should not wait for the next serving.
    fabric_.wake();
    fabric_.poll_inline();
  }
  return moved || applied;
}

bool CpuWorker::serve_rail(u32 rail) {
  const RailMemory& memory = fabric_.rails()[rail]->memory();
  // Pairs with the release in Inbox::publish.
  const u32 published = std::atomic_ref(memory.counters->inbox_tail).load(std::memory_order_acquire);
  u64& next = next_chunk_[rail];
  const u64 tail = widened(published, next);
  if (next == tail) return false;

  Side& replies = side(Ring::handler);
  replies.rail = rail;
  for (const u64 first = next; next != tail && !job_.failed(); ++next) {
    const Chunk& chunk = memory.inbox[next % kInboxChunks];
    const Head head(chunk.head);
    replies.urgent = head.has(Head::kUrgent);
    try {
      if (head.opcode() == Opcode::send) {
        apply_handlers_(chunk, *context_, handlers_);
      } else {
        const Chunk* following = next + 1 != tail ? &memory.inbox[(next + 1) % kInboxChunks] : nullptr;
        const u64 elements = has_offset(head.opcode()) ? job_.arrays[slot_of(head.target())].local_size : 0;
        apply_builtin(chunk, {next != first, following, elements * chunk.element_bytes}, *context_);
      }
    } catch (...) {
      job_.fail(text("a handler threw an exception: ", current_exception_text()));
    }
    publish(Ring::handler, false);
    if (job_.failed()) break;  // messages may have been dropped, so the chunk must never count as applied
    // Pairs with the acquire in Inbox::retire.
    std::atomic_ref(memory.done[next % kInboxChunks])
        .store(done_word(next, replies.writers[rail].tail()), std::memory_order_release);
  }
  return !job_.failed();
}

void CpuWorker::begin_direct(Opcode call, u64 epoch, u32 array, u32 bytes) {
  if (!admits(call, epoch, array)) interrupt();
  tally_.bytes += bytes;
  // A body may spin on such calls, waiting for a message.
  if (++tally_.messages % 256 == 0) poll();
}

void CpuWorker::await_answer() {
  publish(Ring::send, true);
  const bool answered = [&] {
    const Token token(*this);
    return await(Ring::send, [&] { return std::exchange(answer().ready, 0) != 0; });
  }();
  if (!answered) interrupt();
}

void CpuWorker::tell_every_rail(Head marker) {
  publish(Ring::send, false);
  for (RingWriter& writer : side(Ring::send).writers) {
    if (writer.has_room(1) || await_room(Ring::send, writer, 1)) writer.write_marker(marker);
  }
  fabric_.wake();
}

void CpuWorker::quiet(u64 epoch) {
  if (!admits(Opcode::quiet, epoch)) interrupt();
  tell_every_rail(marker(Opcode::quiet));
  const std::vector<RingWriter>& writers = side(Ring::send).writers;
  for (u32 rail = 0; rail < writers.size(); ++rail) {
    const std::atomic_ref quiet(fabric_.rails()[rail]->memory().counters->quiet);
    const u64 end = writers[rail].tail();
    // Pairs with the release in Rail::declare_quiet.
    await(Ring::send, [&] { return reached(widened(quiet.load(std::memory_order_acquire), end), end); });
  }
  if (job_.failed()) interrupt();
}

void CpuWorker::wait(u64 epoch, u32 array, bool (*ready)(void*), void* argument) {
  if (!admits(Opcode::wait_until, epoch, array)) interrupt();
  const bool satisfied = [&] {
    const Token token(*this);
    if (ready(argument)) return true;
    tell_every_rail(marker(Opcode::wait_begins, 1));
    const bool came = await(Ring::send, [&] { return ready(argument); });
    tell_every_rail(marker(Opcode::wait_ends, 1));
    return came;
  }();
  if (!satisfied) interrupt();
}

}  // namespace scree::detail
