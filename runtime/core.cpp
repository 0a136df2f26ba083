#include "runtime/core.hpp"

namespace scree::detail {
namespace {

Counts starting_counts(Fabric& fabric) {
  const u64 total = fabric.options().rail.origin * fabric.options().rails * fabric.job().n_pes;
  return {total, total, total};
}

}  // namespace

Core::Core(const Config* config, const Hooks& hooks)
    : member_(join(config, hooks)),
      backstop_(std::in_place, fabric(), device()),
      termination_(starting_counts(fabric())) {
  try {
    fabric().await_greetings();
    collective({{Call::Kind::start}});
  } catch (...) {
    leave(true);
    throw;
  }
}

std::string Core::exception_left(const char* what) const {
  return text("an exception left ", what, last_refusal_.empty() ? "" : ", after this error: ", last_refusal_);
}

void Core::leave(bool unwinding) noexcept {
  if (epoch_) abandon_epoch(unwinding);
  if (unwinding) fabric().job().fail(exception_left("the scope of its Runtime"));
  backstop_.reset();
  fabric().leave({.kind = Call::Kind::stop, .epochs = epochs_opened_});
}

Collective Core::collective(Collective::Plan plan) {
  plan.call.epochs = epochs_opened_;
  if (!epoch_) return fabric().run(std::move(plan), [&] { return fabric().stand_in(); });
  const Backstop::Attended attended(*backstop_);
  device().publish_host_sends();
  return fabric().run(std::move(plan), [&] { return fabric().guard([&] { return device().drain(); }); });
}

void Core::check_root(const char* call, int root) const {
  if (static_cast<u32>(root) < n_pes()) return;
  fabric().fail(text(call, " with root PE ", root, " in a job of ", n_pes(), " PEs is out of range"));
}

void Core::refuse(const std::string& cause) {
  last_refusal_ = cause;
  throw InputError(error_text(pe(), cause));
}

Stats Core::stats() const {
  const Device::Tally direct = device().tally();
  Stats stats;
  stats.messages = direct.messages;
  stats.payload_bytes = direct.bytes;
  stats.bytes_to.resize(n_pes());
  for (const auto& rail : fabric().rails()) {
    const RailTotals& totals = rail->totals();
    const auto flushes = [&](FlushReason reason) { return totals.flushes[static_cast<int>(reason)].get(); };
    stats.messages += totals.messages.get();
    stats.remote_messages += totals.remote_messages.get();
    stats.payload_bytes += totals.payload_bytes.get();
    stats.wire_bytes += totals.wire_bytes.get();
    stats.control_bytes += totals.control_bytes.get();
    stats.batches += totals.batches.get();
    stats.peak_spill_bytes += totals.peak_spill_bytes.get();
    stats.flushes.full += flushes(FlushReason::full);
    stats.flushes.timeout += flushes(FlushReason::timeout);
    stats.flushes.waiter += flushes(FlushReason::waiter);
    stats.flushes.finish += flushes(FlushReason::finish);
    stats.flushes.policy += flushes(FlushReason::policy);
    for (u32 to = 0; to < n_pes(); ++to) stats.bytes_to[to] += totals.bytes_to[to].get();
  }
  return stats;
}

}  // namespace scree::detail
