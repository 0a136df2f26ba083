#include "host/send/route.hpp"

#include "host/send/first_hop_packer.hpp"
#include "host/send/forwarder.hpp"

namespace scree::detail {
namespace {

/// What both routes have: the outbox for this PE's own messages, and a fence on its channels.
class OutboxRoute : public Route {
 public:
  OutboxRoute(Channels& channels, Hop hop, const EpochGate& epochs, const EngineOptions& options,
              RailTotals& totals)
      : channels_(channels), outbox_(channels, hop, options, totals, [&epochs, pe = channels.routes().pe()] {
          return epochs.label(pe);
        }) {}

  u32 take(const Record& record, u32 first) final { return outbox_.take(record, first); }
  bool fence_passed() final { return fence_.passed(channels_); }
  bool empty() const final { return outbox_.empty(); }

  void raise_fence() final {
    request_acks();
    for (u32 destination = 0; destination < outbox_.destinations(); ++destination)
      outbox_.await(destination, fence_);
  }

 protected:
  Channels& channels_;
  Outbox outbox_;
  Fence fence_;
};

/// Sends each message straight to its PE.
class DirectRoute final : public OutboxRoute {
 public:
  DirectRoute(Channels& channels, const EpochGate& epochs, const EngineOptions& options, RailTotals& totals)
      : OutboxRoute(channels, Hop::last, epochs, options, totals),
        packer_(outbox_, RunPacker::Sender{channels.routes().pe(), totals}) {}

  void flush(u32 pe) override { outbox_.flush(pe, FlushReason::waiter, true); }
  void flush_all(bool urgent) override { outbox_.flush_all(FlushReason::waiter, urgent); }

  void request_acks() override {
    for (u32 pe = 0; pe < outbox_.destinations(); ++pe) outbox_.request_ack(pe);
  }

  bool step(Clock::time_point now, bool finishing) override {
    channels_.take_acknowledged([&](u32 pe) { flush(pe); });
    if (finishing) outbox_.flush_all(FlushReason::finish, false);
    const bool moved = outbox_.send_due(now);
    if (finishing) packer_.forget_kinds();
    return moved;
  }

 private:
  RunPacker packer_;
};

/// Sends each message to a forwarder in this PE's row, and forwards for that row in turn.
class TwoHopRoute final : public OutboxRoute {
 public:
  TwoHopRoute(Channels& channels, const EpochGate& epochs, const EngineOptions& options, RailTotals& totals)
      : OutboxRoute(channels, Hop::first, epochs, options, totals),
        packer_(outbox_, channels.routes(), totals),
        forwarder_(channels, options, totals) {}

  void flush(u32 pe) override { packer_.request(packer_.destination_of(pe), Label::kFlush | Label::kUrgent); }
  void flush_all(bool urgent) override {
    packer_.request_of_all(urgent ? Label::kFlush | Label::kUrgent : Label::kFlush);
  }

  void request_acks() override { packer_.request_of_all(Label::kAllRequests); }

  bool step(Clock::time_point now, bool finishing) override {
    channels_.take_acknowledged([&](u32 /*forwarder*/) { flush_all(true); });  // It waits for its whole row.
    if (finishing) packer_.request_of_all(Label::kFlush, FlushReason::finish);
    const bool moved = outbox_.send_due(now);
    return forwarder_.step(now, finishing) || moved;
  }

  bool forwarding_blocked() const override { return forwarder_.blocked(); }

 private:
  FirstHopPacker packer_;
  Forwarder forwarder_;
};

}  // namespace

std::unique_ptr<Route> make_route(Channels& channels, const EpochGate& epochs, const EngineOptions& options,
                                  RailTotals& totals) {
  if (channels.routes().two_hop()) return std::make_unique<TwoHopRoute>(channels, epochs, options, totals);
  return std::make_unique<DirectRoute>(channels, epochs, options, totals);
}

}  // namespace scree::detail
