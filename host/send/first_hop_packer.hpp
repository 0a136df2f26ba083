// Packs this PE's messages into segments for the forwarders of its row; protocol/segment.hpp has the layout.
#pragma once

#include "host/send/outbox.hpp"

namespace scree::detail {

class FirstHopPacker final : public Packer {
 public:
  FirstHopPacker(Outbox& outbox, const Routes& routes, RailTotals& totals);

  /// Flushes a buffer with these Label requests for its forwarder. They concern earlier batches too, so an
  /// empty batch leaves if there have been some.
  void request(u32 forwarder, u8 requests, FlushReason reason = FlushReason::waiter);
  void request_of_all(u8 requests, FlushReason reason = FlushReason::waiter);

  u32 destination_of(u32 pe) const override { return routes_.way_to(pe).forwarder; }

 private:
  /// The state of the batch that is being packed for one forwarder.
  struct OpenBatch {
    u64 kind = 0;                          // This and the pointers describe the open segment.
    u64 *head = nullptr, *next = nullptr;  // The next row goes to `next`.
    u64* end = nullptr;                    // The last possible row ends here.
    u32 messages = 0;                      // This counts those in closed segments.
    u8 requests = 0;
  };

  u32 pack(const Record& record, u32 first, u32 end) override;
  Contents contents(u32 forwarder) const override;
  u8 complete(u32 forwarder) override;

  template <u32 kWords>
  u32 pack_rows(Record record, u32 first, u32 end);
  u32 pack_strips(const Record& record, u32 first, u32 end);
  bool open_segment(u32 forwarder, Head kind);
  void close_segment(u32 forwarder);

  Outbox& outbox_;
  const Routes& routes_;
  RailTotals& totals_;
  std::vector<OpenBatch> batches_;
  std::vector<u8> unrequested_;  // Each forwarder has had messages since it last got these requests.
  u8 any_unrequested_ = 0;       // request_of_all() has nothing to do for requests that are not in this.
};

}  // namespace scree::detail
