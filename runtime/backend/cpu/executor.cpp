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

constexpr const char* kNoHostCode =
    "this loop's body is a __device__ lambda, and cannot run on the CPU backend; mark it SCREE_FN instead";

u32 least_used(const std::vector<RingWriter>& rails) {
  const auto is_behind = [](const RingWriter& a, const RingWriter& b) {
    return !reached(a.tail(), b.tail());
  };
  return std::min_element(rails.begin(), rails.end(), is_behind) - rails.begin();
}

}  // namespace

/// Holds the token, unless this thread has it already.
class CpuExecutor::Token {
 public:
  template <class... How>
  explicit Token(CpuExecutor& worker, How... how) : worker_(worker) {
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
  CpuExecutor& worker_;
  std::unique_lock<std::mutex> lock_;
};

CpuExecutor::Producer::Producer(CpuExecutor& worker, Ring ring)
    : publisher(worker.context_.n_pes, worker.engine_.options.presort,
                std::bind_front(&CpuExecutor::await_room, &worker, ring)) {
  for (const auto& own : worker.engine_.rails())
    writers.emplace_back(own->memory(), ring, worker.engine_.options.counter_start);
}

CpuExecutor::CpuExecutor(Engine& engine, SharedState& state, Failures& failures)
    : Executor(engine),
      Worker(state.arrays.ids()),
      engine_(engine),
      latch_(state.latch),
      arrays_(state.arrays),
      failures_(failures),
      next_chunk_(engine.options.rails, engine.options.counter_start),
      producers_{{{*this, Ring::send}, {*this, Ring::handler}}} {
  context_.worker = this;
}

CUstream_st* CpuExecutor::stream() const {
  failures_.reject(
      "an epoch on the CPU backend has no CUDA stream; use for_each(), or ask Runtime::backend() first");
}

ContextState CpuExecutor::open(u64 epoch, const HandlerCode& code, std::optional<CUstream_st*> /*stream*/) {
  const Token token(*this);
  is_open_ = true;
  context_.epoch = epoch;
  apply_handlers_ = code.apply_on_cpu;
  std::memcpy(handlers_, code.handlers, code.handlers_bytes);
  return context_;
}

void CpuExecutor::close(bool /*context_escaped*/) {
  const Token token(*this);
  is_open_ = false;
  rows_.hand_over();
  for (Producer& own : producers_) own.stages.close_all();  // None is open, unless the job has failed.
}

void CpuExecutor::run(const LoopCode& loop) {
  if (loop.run_on_cpu == nullptr) failures_.abort_job(kNoHostCode);
  const Token token(*this);
  try {
    // Stretches of iterations are sized by the clock, so that slow bodies too publish and serve in good time.
    // The rail changes only between stretches, so with several the first is short.
    std::size_t stretch = engine_.rails().size() == 1 ? 16 : 1;
    Clock::time_point start = Clock::now(), published = start;
    for (std::size_t done = 0; done < loop.iterations && !latch_.failed();) {
      const std::size_t end = done + std::min(stretch, loop.iterations - done);
      loop.run_on_cpu(loop.context, loop.body, std::exchange(done, end), end);
      rows_.fence();
      Producer& sends = producer(Ring::send);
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
  } catch (const Interrupted&) {  // finish() throws the cause.
  } catch (...) {
    // Some iterations have not run, so the epoch cannot end well even if the caller catches this.
    latch_.fail(text("an exception left a loop body: ", current_exception_text()));
    throw;
  }
}

std::size_t CpuExecutor::run_local(const LocalCode& loop, void* partials) {
  if (loop.run_on_cpu == nullptr) failures_.abort_job(kNoHostCode);
  const Token token(*this);  // The body may use atomics, which must not run beside an open epoch's messages.
  loop.run_on_cpu(loop.body, loop.iterations, partials);
  return 1;
}

bool CpuExecutor::drain() {
  const Token token(*this, std::try_to_lock);
  return holds_token() && is_open_ ? serve() : engine_.poll_inline();
}

void CpuExecutor::fault(const Fault& fault) {
  latch_.fail(describe(fault));
  if (!holds_token()) failures_.throw_failure();  // Outside a loop, there may be no finish() to come.
}

void CpuExecutor::interrupt() {
  if (!holds_token()) failures_.throw_failure();
  throw Interrupted{};
}

bool CpuExecutor::admits(Opcode call, u64 epoch, std::optional<u32> array) {
  if (latch_.failed() && holds_token()) return false;
  if (!is_open_ || context_.epoch != epoch) {
    fault({FaultCode::finished_epoch, call, 0, 0});
  } else if (array && !arrays_.may_send_to(*array)) {
    fault({FaultCode::freed_array, call, 0, 0});
  }
  return !latch_.failed();
}

bool CpuExecutor::renew(Ring ring, Head kind, u64 epoch) {
  if (!admits(kind.opcode(), epoch, has_id(kind.opcode()) ? std::optional(kind.target()) : std::nullopt))
    return false;
  Stage& stage = context_.stages[Stage::slot_for(ring, kind)];
  StagingPool& stages = producer(ring).stages;
  if (stage.cursor != 0) {
    publish_stage(ring, StagingPool::block_of(stage), false);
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

void CpuExecutor::publish(Ring ring, bool urgent) {
  StagingPool& stages = producer(ring).stages;
  for (u32 k = 0; k < stages.size(); ++k) publish_stage(ring, stages[k], urgent);
  stages.close_all();
}

void CpuExecutor::publish_stage(Ring ring, Block& block, bool urgent) {
  Producer& own = producer(ring);
  const auto count = static_cast<u32>(block.stage->cursor & Stage::kCountMask);
  block.stage->cursor -= count;
  const Head head = block.kind.with_count(count).with(
      Head::kUrgent, urgent || own.urgent || block.kind.opcode() == Opcode::fetch_result);
  const Distribution* array = has_offset(head.opcode()) ? &arrays_[head.target()].view.distribution : nullptr;
  own.publisher.publish({head, block.words, array}, own.writers[own.rail]);
  engine_.wake();
  if (ring == Ring::send) unserved_ += count;
}

bool CpuExecutor::await_room(Ring ring, RingWriter& writer, u32 sectors) {
  engine_.wake();
  return await(ring, [&] { return writer.has_room(sectors); });
}

/// Returns false if the job fails first. A sender applies meanwhile; a handler only waits for the proxy.
template <class Ready>
bool CpuExecutor::await(Ring ring, Ready ready) {
  if (ready()) return true;
  const Token token(*this);
  for (Backoff backoff(engine_.options.oversubscribed); !latch_.failed();) {
    const bool moved = ring == Ring::send ? serve() : engine_.poll_inline();
    if (ready()) return true;
    backoff.after(moved);
  }
  return false;
}

void CpuExecutor::poll() {
  publish(Ring::send, false);
  unserved_ = 0;
  serve();
}

bool CpuExecutor::serve() {
  const bool moved = engine_.poll_inline();
  bool applied = false;
  for (u32 rail = 0; rail < next_chunk_.size(); ++rail) applied |= serve_rail(rail);
  if (applied) {
    // Credits and results should not wait for the next serving.
    engine_.wake();
    engine_.poll_inline();
  }
  return moved || applied;
}

bool CpuExecutor::serve_rail(u32 rail) {
  const RailMemory& memory = engine_.rails()[rail]->memory();
  // Pairs with the release in Inbox::publish.
  const u32 published = std::atomic_ref(memory.counters->inbox_tail).load(std::memory_order_acquire);
  u64& next = next_chunk_[rail];
  const u64 tail = widened(published, next);
  if (next == tail) return false;

  Producer& handlers = producer(Ring::handler);
  handlers.rail = rail;
  for (const u64 first = next; next != tail && !latch_.failed(); ++next) {
    const Chunk& chunk = memory.inbox[next % kInboxChunks];
    const Head head(chunk.head);
    handlers.urgent = head.has(Head::kUrgent);
    try {
      if (head.opcode() == Opcode::send) {
        apply_handlers_(chunk, context_, handlers_);
      } else if (is_for_container(head.opcode())) {
        apply_to_store(chunk, *arrays_[head.target()].store, context_);
      } else {
        const Chunk* following = next + 1 != tail ? &memory.inbox[(next + 1) % kInboxChunks] : nullptr;
        const u64 elements = has_offset(head.opcode()) ? arrays_[head.target()].view.local_size : 0;
        apply_builtin(chunk, {next != first, following, elements * chunk.element_bytes, &rows_}, context_);
      }
    } catch (...) {
      latch_.fail(text(head.opcode() == Opcode::send ? "a handler threw an exception: " : "",
                       current_exception_text()));
    }
    rows_.fence();
    publish(Ring::handler, false);
    if (latch_.failed()) break;  // Messages may have been dropped, so the chunk must never count as applied.
    // Pairs with the acquire in Inbox::retire.
    std::atomic_ref(memory.done[next % kInboxChunks])
        .store(done_word(next, handlers.writers[rail].tail()), std::memory_order_release);
  }
  return !latch_.failed();
}

bool CpuExecutor::takes_directly(u64 epoch, u32 array, u32 messages, u32 bytes_each) {
  if (!holds_token() || !is_open_ || context_.epoch != epoch || !arrays_.may_send_to(array)) return false;
  tally_.messages += messages;
  tally_.bytes += u64{messages} * bytes_each;
  return true;
}

void CpuExecutor::begin_direct(Opcode call, u64 epoch, u32 array, u32 bytes) {
  if (!admits(call, epoch, array)) interrupt();
  tally_.bytes += bytes;
  // A body may spin on such calls, waiting for a message.
  if (++tally_.messages % 256 == 0) poll();
}

void CpuExecutor::await_result() {
  publish(Ring::send, true);
  const bool answered = [&] {
    const Token token(*this);
    return await(Ring::send, [&] { return std::exchange(result().ready, 0) != 0; });
  }();
  if (!answered) interrupt();
}

void CpuExecutor::tell_every_rail(Head marker) {
  publish(Ring::send, false);
  for (RingWriter& writer : producer(Ring::send).writers) {
    if (writer.has_room(1) || await_room(Ring::send, writer, 1)) writer.write_marker(marker);
  }
  engine_.wake();
}

void CpuExecutor::quiet(u64 epoch) {
  if (!admits(Opcode::quiet, epoch)) interrupt();
  tell_every_rail(marker(Opcode::quiet));
  const std::vector<RingWriter>& writers = producer(Ring::send).writers;
  for (u32 rail = 0; rail < writers.size(); ++rail) {
    const std::atomic_ref quiet(engine_.rails()[rail]->memory().counters->quiet);
    const u64 end = writers[rail].tail();
    // Pairs with the release in Ordering::declare_quiet.
    await(Ring::send, [&] { return reached(widened(quiet.load(std::memory_order_acquire), end), end); });
  }
  if (latch_.failed()) interrupt();
  const Token token(*this);
  rows_.hand_over();
}

void CpuExecutor::wait(u64 epoch, u32 array, bool (*ready)(void*), void* argument) {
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

std::unique_ptr<Executor> make_cpu_executor(Engine& engine, SharedState& state, Failures& failures) {
  return std::make_unique<CpuExecutor>(engine, state, failures);
}

}  // namespace scree::detail
