// The life of an epoch on the host thread.
#include <cstdlib>

#include <scree/detail/open_epoch.hpp>

#include "host/base/bytes.hpp"
#include "host/base/text.hpp"
#include "runtime/core.hpp"

namespace scree::detail {
namespace {

/// Over the message types' names and sizes. Compilers name anonymous namespaces differently, so those
/// parts ("12_GLOBAL__N_1") are left out.
u64 hash_of(std::span<const MessageType> messages) {
  u64 hash = 0;
  const auto mix = [&](u64 value) { hash = hash_step(hash, value); };
  for (const MessageType& message : messages) {
    mix(message.bytes);
    for (const char* at = message.name; *at != 0;) {
      char* rest = nullptr;
      const std::size_t length =
          std::isdigit(static_cast<unsigned char>(*at)) != 0 ? std::strtoul(at, &rest, 10) : 0;
      if (length != 0 && std::string_view(rest).starts_with("_GLOBAL__N")) {
        at = rest + std::min(length, std::strlen(rest));
      } else {
        mix(static_cast<u8>(*at++));
      }
    }
  }
  return hash;
}

void add_counts(Bytes& lower, const Bytes& upper) {
  auto sum = read_as<Counts>(lower);
  sum += read_as<Counts>(upper);
  std::memcpy(lower.data(), &sum, sizeof sum);
}

}  // namespace

ContextState Core::open_epoch(const HandlerCode& code, std::optional<CUstream_st*> stream) {
  require_own_process();
  JobState& job = fabric().job();
  if (epoch_) fabric().fail("an epoch was opened before the last one's finish()");
  // A failure that this PE has not met yet is left to finish(), where the PE that caused it meets it.
  if (fabric().raised()) minding_kernels([&] { fabric().raise(); });
  if (device().is_capturing(stream)) {
    refuse(
        "an epoch cannot open on a stream that is being captured into a CUDA graph, because its messages "
        "need the host; end the capture first, or use another stream");
  }

  ContextState context = fabric().link();
  context.epoch = job.completed;
  context.stages = stages_.get();
  minding_kernels([&] { fabric().guard([&] { device().open(context, code, stream); }); });

  for (std::size_t k = 0; k < kMaxHandlers; ++k) {
    job.message_bytes[k].store(k < code.messages.size() ? code.messages[k].bytes : 0,
                               std::memory_order_relaxed);
  }
  job.handlers.store(hash_of(code.messages), std::memory_order_relaxed);
  job.epoch.store(context.epoch,
                  std::memory_order_release);  // pairs with the acquires in Inbox::admit and Links::send
  epoch_ = {context.epoch, code.messages.size()};
  unfinished_.emplace();
  ++epochs_opened_;
  job.note(
      [&](Activity& activity) { activity.epochs = epochs_opened_, activity.last_epoch = context.epoch; });
  epoch_span_.emplace(tracer_, "epoch");
  backstop_->epoch_opened();
  fabric().wake();
  return context;
}

void Core::run_loop(const LoopCode& loop) {
  // The first loop leaves a failure to finish(). Later ones throw it, or a host loop around them might never
  // end.
  if (std::exchange(epoch_->has_looped, true) && fabric().halted())
    minding_kernels([&] { fabric().raise(); });
  const Tracer::Span span(tracer_, "for_each()");
  const Noted noted(fabric().job(), Activity::Doing::loop);
  if (device().backend() == Backend::cuda)
    return minding_kernels([&] { fabric().guard([&] { device().run(loop); }); });
  const Backstop::Attended attended(*backstop_);
  try {
    device().run(loop);
  } catch (...) {
    // Some iterations have not run, so the epoch cannot end well even if the caller catches this.
    fabric().job().fail(text("an exception left a loop body: ", current_exception_text()));
    throw;
  }
}

void Core::finish() {
  minding_kernels([&] {
    try {
      const Tracer::Span span(tracer_, "finish()");
      const Noted noted(fabric().job(), Activity::Doing::finish);
      fabric().guard([&] { await_termination(); });
      fabric().guard([&] { device().close(epoch_->context_escaped); });
    } catch (const Error&) {
      close_epoch();
      throw;
    }
  });
  close_epoch();
}

void Core::await_termination() {
  JobState& job = fabric().job();
  if (fabric().halted()) fabric().raise();  // Sealing could block on a stream that is full for good.
  device().seal();
  // Running kernels apply for themselves, and the backstop steps in if they do not.
  fabric().wait([&] { return device().kernels_ended(); }, [&] { return fabric().poll_inline(); });
  job.check_device();

  const Backstop::Attended attended(*backstop_);
  job.finishing.store(epoch_->id, std::memory_order_release);  // pairs with the acquire in Rail::step
  fabric().wake();
  const auto& rails = fabric().rails();
  const auto settled = [&] {
    return std::all_of(rails.begin(), rails.end(),
                       [&](const auto& rail) { return rail->settled(epoch_->id); });
  };
  const Call call{.kind = Call::Kind::finish, .count = epoch_->handlers, .detail = job.handlers};
  for (bool ended = false; !ended;) {
    fabric().wait(settled, [&] { return device().drain(); });
    Counts counts;
    for (const auto& rail : rails) counts += rail->counts();
    // After the counts: a handler that faults does so before its message counts as applied, and a PE that has
    // failed takes part in no round.
    job.check_device();
    Bytes data;
    append(data, bytes_of(counts));
    ended = termination_.ended(read_as<Counts>(collective({call, std::move(data), add_counts}).data()));
  }
}

void Core::abandon_epoch(bool unwinding) noexcept {
  if (disowned()) return;
  if (!fabric().raised()) note_failed_job();
  dropped_epoch_ = !unwinding;
  fabric().job().check_device();
  fabric().job().fail(unwinding ? exception_left("an epoch before its finish()")
                                : "an epoch was destroyed before its finish()");
  close_epoch();
}

void Core::close_epoch() noexcept {
  backstop_->epoch_closed();
  try {
    device().close(epoch_->context_escaped);
  } catch (const Error& error) {
    fabric().job().fail(error.what());
  }
  epoch_.reset();
  unfinished_.reset();
  epoch_span_.reset();
  for (const ArrayView& view : released_) release(view);
  released_.clear();
}

OpenEpoch::OpenEpoch(std::shared_ptr<Core> core, const HandlerCode& code, std::optional<CUstream_st*> stream)
    : core_(std::move(core)), state_(core_->open_epoch(code, stream)) {}

OpenEpoch::~OpenEpoch() {
  if (core_ && core_->is_open(state_.epoch)) core_->abandon_epoch(std::uncaught_exceptions() > 0);
}

Core& OpenEpoch::still_open(const char* call) const {
  if (!core_) throw Error(text("scree: ", call, " on an Epoch that has been moved from"));
  core_->require_own_process();
  if (!core_->is_open(state_.epoch)) core_->fabric().fail(text(call, " was used after its epoch's finish()"));
  return *core_;
}

const ContextState& OpenEpoch::state(bool for_user) const {
  if (for_user) {
    still_open("context()").context_escapes();
    core_->device().select_for_user();
  }
  return state_;
}

CUstream_st* OpenEpoch::stream() const {
  if (!core_) throw Error("scree: stream() on an Epoch that has been moved from");
  if (core_->device().backend() == Backend::cpu) {
    core_->refuse(
        "an epoch on the CPU backend has no CUDA stream; use for_each(), or ask Runtime::backend() first");
  }
  core_->device().select_for_user();
  return core_->device().stream();
}

void OpenEpoch::for_each(const LoopCode& loop) { still_open("for_each()").run_loop(loop); }

void OpenEpoch::finish() { still_open("finish()").finish(); }

}  // namespace scree::detail
