#include "runtime/core.hpp"

#include <iostream>

#include "host/base/bytes.hpp"
#include "host/base/text.hpp"
#include "runtime/observe/reports.hpp"
#include "runtime/settings.hpp"

namespace scree::detail {
namespace {

Counts starting_counts(Fabric& fabric) {
  const u64 total = fabric.options().rail.origin * fabric.options().rails * fabric.job().n_pes;
  return {total, total, total};
}

}  // namespace

Core::Core(const Config* config, const Hooks& hooks)
    : member_(join(config, hooks)),
      node_name_(member_.configured_node),
      schedule_(schedule_for(pe(), *member_.nodes)),
      backstop_(std::in_place, fabric(), device()),
      termination_(starting_counts(fabric())) {
  try {
    if (!stages_) throw std::bad_alloc();
    if (device().backend() == Backend::cuda) failure_watch_.emplace(fabric().job());
    fabric().await_greetings();
    collective({{Call::Kind::start}});
    if (fabric().options().rail.traced) tracer_.start();
    note_new_job();
  } catch (...) {
    leave(true);
    throw;
  }
}

bool Core::kernels_have_ended() {
  const bool ended = device().await_kernels();
  // On its way to a handler, the exception may meet a destructor of the program's that waits for the kernel.
  if (failure_watch_) ended ? failure_watch_->dismiss() : failure_watch_->report(still_running());
  return ended;
}

std::string Core::still_running() const {
  return text("; a kernel is still running on the GPU of PE ", pe());
}

std::string Core::exception_left(const char* what) const {
  return text("an exception left ", what, last_refusal_.empty() ? "" : ", after this error: ", last_refusal_);
}

bool Core::disowned() noexcept {
  if (lineage_.forked()) leaked_ = weak_from_this().lock();
  return lineage_.forked();
}

void Core::require_own_process() const {
  if (!lineage_.forked()) return;
  throw Error(text("scree: this process was forked from PE ", pe(),
                   " and is no part of its job; make a Runtime of its own"));
}

void Core::leave(bool unwinding) noexcept {
  if (disowned()) return;
  if (epoch_) abandon_epoch(unwinding);
  if (unwinding) fabric().job().fail(exception_left("the scope of its Runtime"));
  if (backstop_->stop()) {
    backstop_.reset();
  } else {
    leaked_ = weak_from_this().lock();
  }
  const bool raised = fabric().raised(), reported = fabric().options().rail.logged;
  // A destructor cannot throw, and this may be the only word of it.
  const auto complain = [](const std::string& words) { std::cerr << text(words, '\n'); };
  Bytes reports;
  try {
    const Bytes own = reported && !fabric().job().failed() ? tagged_part(pe(), report_of(*this)) : Bytes{};
    reports = std::move(collective({{Call::Kind::stop}, own}, 0).data());
    // Up to here a PE that ends is lost. Now all are on their way out, and none needs to pass messages on for
    // more than this last barrier.
    fabric().expect_departures();
    const Routes& routes = fabric().job().routes;
    fabric().run({{Call::Kind::stop}}, routes.two_hop() ? schedule_among_neighbours(routes) : schedule_,
                 [&] { return fabric().poll_inline(); });
  } catch (const std::exception& error) {
    const bool harmless = fabric().job().failed() && !fabric().job().failure().announce;
    if (!raised && !harmless && std::uncaught_exceptions() == 0) {
      complain(error.what());
      dropped_epoch_ ? deny_success() : note_failed_job();
    }
  }
  failure_watch_.reset();
  fabric().leave();
  try {
    if (!reports.empty()) write_reports(*this, parts_by_pe(reports, n_pes()));
  } catch (const std::exception& error) {
    complain(error_text(pe(), error.what()));
    deny_success();
  }
}

Collective Core::collective(Collective::Plan plan, std::optional<u32> root) {
  require_own_process();
  plan.call.epochs = epochs_opened_;
  const bool is_round = plan.call.kind == Call::Kind::finish;
  const Tracer::Span span(tracer_, is_round ? "termination round" : name_of(plan.call.kind));
  // The rounds of a short epoch would feel even this.
  if (!is_round) fabric().locate(node_name_.now(false));
  const Schedule rooted = root ? schedule_for(pe(), *member_.nodes, root) : Schedule{};
  const Schedule& schedule = root ? rooted : schedule_;

  return minding_kernels([&] {
    if (!epoch_) return fabric().run(std::move(plan), schedule, [&] { return fabric().poll_inline(); });
    const Backstop::Attended attended(*backstop_);
    device().publish_host_sends();
    return fabric().run(std::move(plan), schedule,
                        [&] { return fabric().guard([&] { return device().drain(); }); });
  });
}

void Core::refresh_topology(const std::optional<std::string>& node_name) {
  if (epoch_) fabric().fail("refresh_topology() was called within an epoch");
  if (node_name && node_name->size() > kMaxNodeName) {
    fabric().fail(text("refresh_topology() was given a name of more than ", kMaxNodeName, " bytes"));
  }
  if (node_name) node_name_.give(*node_name);
  member_.config.node = node_name_.now(true);
  Collective done = collective({{Call::Kind::refresh_topology}, tagged_part(pe(), bytes_in(config().node))});
  std::vector<std::string> names;
  for (const ByteView name : parts_by_pe(done.data(), n_pes())) names.push_back(string_from(name));
  schedule_ = schedule_for(pe(), member_.nodes.emplace(names));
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
  stats.node_crossings = fabric().node_crossings();
  const Routes& routes = fabric().job().routes;
  stats.buffer_bytes =
      fabric().options().rails * Links::memory_needed(routes, fabric().options().rail.buffer_bytes);
  stats.connections = fabric().options().rails * (routes.neighbours().size() - 1);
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
