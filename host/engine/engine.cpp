#include "host/engine/engine.hpp"

#include "host/base/bytes.hpp"
#include "host/base/text.hpp"

namespace scree::detail {

std::size_t Engine::shared_bytes(const EngineOptions& options, const Routes& routes) {
  return sizeof(PeMemory) + options.rails * Rail::shared_bytes(options, routes);
}

Engine::Engine(Routes given_routes, EngineOptions given_options, SharedState& state, Rendezvous& rendezvous,
               u8* shared, const TransportFactory& make_transport)
    : routes(std::move(given_routes)),
      options(std::move(given_options)),
      memory(*reinterpret_cast<PeMemory*>(shared)),
      state_(state) {
  state.latch.watch(memory);
  for (u32 k = 0; k < options.rails; ++k) {
    u8* own = shared + sizeof(PeMemory) + k * Rail::shared_bytes(options, routes);
    rails_.push_back(std::make_unique<Rail>(routes, options, state, memory.counters[k], own,
                                            make_transport ? make_transport(k) : nullptr));
  }
  control_ = std::make_unique<ControlPlane>(rails_[0]->control(), state, rendezvous, options.timeout,
                                            [this] { return sample(); });
  for (const auto& rail : rails_)
    rail->control().on_lost = std::bind_front(&FailureDetector::lose, &control_->failure_detector);
}

Bytes Engine::addresses() const {
  Bytes all;
  for (const auto& rail : rails_) append_part(all, rail->channels().address());
  return all;
}

void Engine::connect(const std::vector<Bytes>& addresses) {
  std::vector<ByteView> rest(addresses.begin(), addresses.end());
  for (const auto& rail : rails_) rail->channels().connect([&](u32 pe) { return take_part(rest[pe]); });
}

void Engine::start() {
  for (u32 k = 0; k < options.rails; ++k)
    proxies_.push_back(std::make_unique<Proxy>([this, k] { return step(k); }, options.oversubscribed));
}

std::set<u32> Engine::unheard() const {
  std::set<u32> pes;
  for (const auto& rail : rails_) pes.merge(rail->control().unheard());
  return pes;
}

bool Engine::step(u32 rail) noexcept {
  try {
    const Clock::time_point now = Clock::now();
    const bool moved = rail == 0 && control_->step(now);
    return rails_[rail]->step(now) || moved;
  } catch (const Error& error) {
    state_.latch.fail(error.what());
  } catch (...) {  // The flush policy has thrown, or memory has run out.
    state_.latch.fail(text("an exception in a proxy: ", current_exception_text()));
  }
  return true;
}

bool Engine::step_all() {
  bool moved = false;
  for (const auto& proxy : proxies_) moved |= proxy->poll_inline();
  return moved;
}

bool Engine::poll_inline() { return options.polls_inline && step_all(); }

void Engine::wake() {
  if (options.polls_inline) return;
  for (const auto& proxy : proxies_) proxy->wake();
}

u64 Engine::sum(Total RailStatus::*figure) const {
  u64 total = 0;
  for (const auto& rail : rails_) total += (rail->status().*figure).get();
  return total;
}

StallReporter::Sample Engine::sample() const {
  u64 waits = 0;
  for (const auto& rail : rails_) waits |= rail->status().waits.get();
  return {sum(&RailStatus::sent) + sum(&RailStatus::applied) + state_.epochs.position(), waits,
          state_.activity.get()};
}

void Engine::await_announcement() {
  for (const auto& proxy : proxies_) proxy->wake();
  for (Backoff backoff(true); running() && control_->failure_detector.owes_news() && state_.latch.in_grace();
       backoff.pause())
    poll_inline();
}

void Engine::stop() {
  for (const auto& proxy : proxies_) proxy->stop();
  const auto step_until = [&](Clock::duration longest, auto done) {
    Backoff backoff(true);
    for (const auto deadline = Clock::now() + longest; Clock::now() < deadline;) {
      const bool moved = step_all();
      if (done()) return;
      backoff.after(moved);
    }
  };
  const FailureLatch& latch = state_.latch;
  step_until(options.timeout + FailureLatch::kGrace, [&] {
    // In a failed job, what is addressed to PEs that have already left will never go.
    return (control_->mailbox.pump() && control_->mailbox.idle() && control_->failure_detector.idle()) ||
           (latch.failed() && !latch.in_grace());
  });
  Transport* transport = rails_[0]->transport();
  step_until(
      latch.failed() && latch.failure().announce ? std::chrono::milliseconds(200) : FailureLatch::kGrace,
      [&] { return transport == nullptr || transport->flushed(); });
  proxies_.clear();
  rails_.clear();
  control_.reset();
}

}  // namespace scree::detail
