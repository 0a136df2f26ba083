#include "runtime/fabric.hpp"

#include "host/base/bytes.hpp"
#include "host/base/text.hpp"
#include "runtime/failure/exit_status.hpp"

namespace scree::detail {
namespace {

using namespace std::chrono_literals;

/// How long a PE waits for others once the job has failed.
constexpr Clock::duration kGrace = 1500ms;

}  // namespace

std::size_t Fabric::shared_bytes(const Options& options, const Routes& routes) {
  return sizeof(PeMemory) + options.rails * Rail::shared_bytes(options.rail, routes);
}

Fabric::Fabric(Rendezvous& rendezvous, const Routes& routes, const Options& options, u8* shared,
               const TransportFactory& make_transport)
    : rendezvous_(rendezvous),
      options_(options),
      memory_(*reinterpret_cast<PeMemory*>(shared)),
      job_(routes, memory_, options.rail.origin) {
  for (u32 k = 0; k < options.rails; ++k) {
    std::unique_ptr<Transport> transport = make_transport ? make_transport(k) : nullptr;
    if (transport) transport_name_ = transport->name();
    adapters_.push_back(transport ? transport->adapters() : "");
    u8* memory = shared + sizeof(PeMemory) + k * Rail::shared_bytes(options.rail, routes);
    rails_.push_back(
        std::make_unique<Rail>(job_, options.rail, memory_.counters[k], memory, std::move(transport)));
  }
  control_.emplace(
      job_, rails_[0]->links(), options.timeout, [&rendezvous] { return rendezvous.ended_pe(); },
      [this] { return pulse(); });
}

Bytes Fabric::addresses() const {
  Bytes all;
  for (const auto& rail : rails_) append_part(all, rail->links().address());
  return all;
}

void Fabric::connect(const std::vector<Bytes>& addresses) {
  std::vector<ByteView> rest(addresses.begin(), addresses.end());
  for (const auto& rail : rails_)
    rail->links().connect([&](u32 pe) { return take_part(rest[pe]); }, *control_);
}

void Fabric::start() {
  for (const auto& rail : rails_) {
    proxies_.push_back(std::make_unique<Proxy>(job_, *rail, proxies_.empty() ? &*control_ : nullptr,
                                               options_.oversubscribed));
  }
}

void Fabric::await_greetings() {
  const auto greeted = [&] {
    return std::all_of(rails_.begin(), rails_.end(),
                       [](const auto& rail) { return rail->links().greeted(); });
  };
  const Clock::time_point start = Clock::now();
  wait(greeted, [&] {
    std::set<u32> unheard;
    if (Clock::now() - start > options_.timeout) {
      for (const auto& rail : rails_) unheard.merge(rail->links().unheard());
    }
    if (!unheard.empty()) {
      job_.fail(text("it could not connect to PE ", *unheard.begin(),
                     unheard.size() > 1 ? text(" and ", unheard.size() - 1, " more") : "",
                     " within SCREE_TIMEOUT"));
    }
    return poll_inline();
  });
}

bool Fabric::poll_inline() {
  if (!options_.polls_inline) return false;
  bool moved = false;
  for (const auto& proxy : proxies_) moved |= proxy->poll_inline();
  return moved;
}

void Fabric::wake() {
  if (options_.polls_inline) return;
  for (const auto& proxy : proxies_) proxy->wake();
}

u64 Fabric::pending_chunks() const {
  u64 sum = 0;
  for (const auto& rail : rails_) sum += rail->pending_chunks();
  return sum;
}

u64 Fabric::done_chunks() const {
  u64 sum = 0;
  for (const auto& rail : rails_) sum += rail->done_chunks();
  return sum;
}

Pulse Fabric::pulse() const {
  Pulse pulse;
  for (const auto& rail : rails_) {
    const Counts counts = rail->counts();
    pulse.messages += counts.sent + counts.applied;
    pulse.waits |= rail->waits();
  }
  return pulse;
}

bool Fabric::in_grace() const { return Clock::now() - job_.failure().noticed < kGrace; }

bool Fabric::halted() const {
  return job_.failed() && (reached(job_.completed, job_.failure().position) || !in_grace());
}

void Fabric::raise() {
  const Failure& failure = job_.failure();
  if (!std::exchange(raised_, true) && failure.announce) {
    note_failed_job();
    rendezvous_.report_failure(failure.lost.has_value());
  }
  // The others hear the cause first, because an exception that nobody catches ends this process at once.
  for (const auto& proxy : proxies_) proxy->wake();
  for (Backoff backoff(true); !proxies_.empty() && control_->lookout().owes_news() && in_grace();
       backoff.pause())
    poll_inline();
  throw Error(failure.message);
}

void Fabric::fail(const std::string& cause) {
  job_.fail(cause);
  raise();
}

Collective Fabric::run(Collective::Plan plan, const Schedule& schedule, const std::function<bool()>& work) {
  if (proxies_.empty())
    throw Error(error_text(job_.pe, "a collective call was made after the Runtime was destroyed"));
  if (halted()) raise();
  const u64 position = job_.completed;
  job_.begun.store(position + 1, std::memory_order_release);  // pairs with the acquire in Inbox::admit

  const Noted noted(job_, Activity::Doing::collective, plan.call);
  Collective collective(*control_, job_.pe, schedule, position, std::move(plan));
  bool complete = false;
  const auto advance = [&] {
    try {
      complete = complete || collective.advance();
    } catch (const std::exception& error) {
      fail(error.what());
    }
    if (control_->posted()) {
      wake();
      poll_inline();
    }
    return control_->pump() && complete;
  };
  wait(advance, work);
  job_.completed = position + 1;
  return collective;
}

void Fabric::leave() {
  for (const auto& proxy : proxies_) proxy->stop();
  const auto step_until = [&](Clock::duration longest, auto done) {
    Backoff backoff(true);
    for (const auto deadline = Clock::now() + longest; Clock::now() < deadline;) {
      bool moved = false;
      for (const auto& proxy : proxies_) moved |= proxy->step();
      if (done()) return;
      moved ? backoff.reset() : backoff.pause();
    }
  };
  // In a failed job, what is addressed to PEs that have already left will never go.
  step_until(options_.timeout + kGrace,
             [&] { return (control_->pump() && control_->settled()) || (job_.failed() && !in_grace()); });
  step_until(job_.failed() && job_.failure().announce ? 200ms : kGrace,
             [&] { return rails_[0]->links().flushed(); });
  proxies_.clear();
  rails_.clear();
}

}  // namespace scree::detail
