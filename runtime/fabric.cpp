#include "runtime/fabric.hpp"

#include <iostream>

namespace scree::detail {
namespace {

using namespace std::chrono_literals;

/// How long a PE waits for others once the job has failed.
constexpr Clock::duration kGrace = 1500ms;

}  // namespace

std::size_t Fabric::shared_bytes(const Options& options, u32 n_pes) {
  return sizeof(PeMemory) + options.rails * Rail::shared_bytes(options.rail, n_pes);
}

Fabric::Fabric(Rendezvous& rendezvous, const Options& options, u8* shared,
               const TransportFactory& make_transport)
    : options_(options),
      memory_(*reinterpret_cast<PeMemory*>(shared)),
      job_(rendezvous.pe, rendezvous.n_pes, memory_, options.rail.origin) {
  for (u32 k = 0; k < options.rails; ++k) {
    std::unique_ptr<Transport> transport = make_transport ? make_transport(k) : nullptr;
    if (transport) transport_name_ = transport->name();
    addresses_.push_back(transport ? transport->address() : Bytes{});
    u8* memory = shared + sizeof(PeMemory) + k * Rail::shared_bytes(options.rail, job_.n_pes);
    rails_.push_back(std::make_unique<Rail>(job_, options.rail, memory, std::move(transport)));
  }
  control_.emplace(job_, rails_[0]->links(), options.timeout,
                   [&rendezvous] { return rendezvous.ended_pe(); });
}

Bytes Fabric::addresses() const {
  Bytes all;
  for (const Bytes& address : addresses_) append_part(all, address);
  return all;
}

void Fabric::connect(const std::vector<Bytes>& addresses) {
  std::vector<ByteView> rest(addresses.begin(), addresses.end());
  for (const auto& rail : rails_) {
    std::vector<Bytes> of_rail;
    for (ByteView& from : rest) {
      const ByteView address = take_part(from);
      of_rail.emplace_back(address.begin(), address.end());
    }
    rail->links().connect(of_rail, *control_);
  }
}

void Fabric::start() {
  for (const auto& rail : rails_) {
    proxies_.push_back(
        std::make_unique<Proxy>(job_, *rail, proxies_.empty() ? &*control_ : nullptr, options_.crowded));
  }
}

void Fabric::await_greetings() {
  const auto greeted = [&] {
    return std::all_of(rails_.begin(), rails_.end(),
                       [](const auto& rail) { return rail->links().greeted(); });
  };
  const Clock::time_point start = Clock::now();
  wait(greeted, [&] {
    if (Clock::now() - start > options_.timeout)
      job_.fail("it could not connect to every other PE within SCREE_TIMEOUT");
    return stand_in();
  });
}

bool Fabric::stand_in() {
  if (!options_.stands_in) return false;
  bool moved = false;
  for (const auto& proxy : proxies_) moved |= proxy->stand_in();
  return moved;
}

void Fabric::wake() {
  if (options_.stands_in) return;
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

bool Fabric::in_grace() const { return Clock::now() - job_.failure().noticed < kGrace; }

bool Fabric::halted() const {
  return job_.failed() && (reached(job_.completed, job_.failure().position) || !in_grace());
}

void Fabric::raise() {
  raised_ = true;
  // The others hear the cause first, because an exception that nobody catches ends this process at once.
  for (const auto& proxy : proxies_) proxy->wake();
  for (Backoff backoff(true); !proxies_.empty() && control_->owes_news() && in_grace(); backoff.pause())
    stand_in();
  throw Error(job_.failure().message);
}

void Fabric::fail(const std::string& cause) {
  job_.fail(cause);
  raise();
}

Collective Fabric::run(Collective::Plan plan, const std::function<bool()>& work) {
  if (proxies_.empty())
    throw Error(error_text(job_.pe, "a collective call was made after the Runtime was destroyed"));
  if (halted()) raise();
  const u64 position = job_.completed;
  job_.begun.store(position + 1, std::memory_order_release);  // pairs with the acquire in Inbox::admit

  Collective collective(*control_, job_.pe, job_.n_pes, position, std::move(plan));
  bool complete = false;
  const auto advance = [&] {
    try {
      complete = complete || collective.advance();
    } catch (const std::exception& error) {
      fail(error.what());
    }
    if (control_->posted()) {
      wake();
      stand_in();
    }
    return control_->pump() && complete;
  };
  wait(advance, work);
  job_.completed = position + 1;
  return collective;
}

void Fabric::leave(const Call& last_call) {
  const bool raised = raised_;
  control_->expect_departures();
  try {
    run({last_call}, [&] { return stand_in(); });
  } catch (const Error& error) {
    // A destructor cannot throw, and this may be the only word of it.
    if (!raised && std::uncaught_exceptions() == 0) std::cerr << text(error.what(), '\n');
  }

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
  step_until(job_.failed() ? 200ms : kGrace, [&] { return rails_[0]->links().flushed(); });
  proxies_.clear();
  rails_.clear();
}

}  // namespace scree::detail
