// Packs messages into runs, in the outbox of the last hop. This is the proxy's hottest code.
//
// Each kind of message has a sorter, which keeps a run open in every destination's buffer. Kernels that
// alternate between arrays or operations therefore still produce long runs. A run reserves its room when it
// opens, and gives back what it did not use when it closes. A record that was sorted at its source is only
// copied to its destination's run.
#pragma once

#include "host/send/outbox.hpp"

namespace scree::detail {

class RunPacker final : public Packer {
 public:
  /// The PE whose own messages are packed, and where they are counted.
  struct Sender {
    u32 pe;
    RailTotals& totals;
  };

  /// A forwarder's packer has no `sender`. Here a PE is known by its place among Routes::targets(), which
  /// under direct routing is its number.
  RunPacker(Outbox& outbox, std::optional<Sender> sender);

  /// For a forwarder: the records that follow were sent by `pe`.
  void attribute_to(u32 pe) { source_ = pe; }
  /// Frees the sorters if the outbox is empty, because the next epoch brings its own kinds.
  void forget_kinds() {
    if (outbox_.empty()) live_sorters_ = 0;
  }

 private:
  static constexpr u32 kSorters = 16;

  struct OpenRun {
    u8* offsets = nullptr;
    u32 count = 0;
    u32 capacity = 0;  // It is 0 while the run is closed, and always even, so that columns need no padding.
  };

  struct Sorter {
    Head shape;  // This has the kind, and says whether the runs are uniform or sourced.
    u32 source = 0;
    u64 payload = 0;
    u32 streak = 0;  // So many messages in a row have had `payload`, while the runs are not uniform.
    u64 last_use = 0;
    std::vector<OpenRun> runs;  // These are by destination.
  };

  u32 destination_of(u32 pe) const override { return pe; }
  u32 pack(const Record& record, u32 first, u32 end) override;
  Contents contents(u32 pe) const override;
  u8 complete(u32 pe) override;

  Sorter& sorter_for(const Record& record);
  Sorter* find_sorter(Head shape);
  Sorter& new_sorter(Head shape);
  template <class Address, class Offset>
  u32 sort_by_payload(Sorter& sorter, const Record& record, u32 first, u32 end);
  template <class Address, class Offset, class Word, class Store>
  u32 sort_loop(Sorter& sorter, const Record& record, u32 first, u32 end, Store store);
  u32 copy_sorted(Sorter& sorter, const Record& record, u32 first, u32 end);
  u32 copy_strips(Sorter& sorter, const Record& record, u32 first, u32 end);
  /// The run has room for at least `least` messages.
  bool open_run(Sorter& sorter, u32 pe, u32 least = 1);
  void close_run(Sorter& sorter, u32 pe);
  void close_runs(Sorter& sorter);

  Outbox& outbox_;
  const std::optional<Sender> sender_;
  u32 source_ = 0;
  std::array<Sorter, kSorters> sorters_;
  u32 live_sorters_ = 0;
  u64 uses_ = 0;
};

}  // namespace scree::detail
