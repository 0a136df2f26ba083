// These are the rival models on the CPU backend. A loop takes the kernel's place, and fills the transport's
// buffers itself.
#include "tools/bench/rivals/increment.hpp"
#include "tools/bench/rivals/rival.hpp"

namespace scree::bench {
namespace {

class CpuRival final : public Rival {
 public:
  CpuRival(Model model, Wire& wire, const Histogram& histogram)
      : model_(model), wire_(wire), work_(histogram) {
    wire.deliver_to([table = work_.table](Wire::Words offsets) {
      increment_at(table.local_data(), table.local_size(), offsets);
    });
  }

  void run() override {
    if (model_ == Model::per_lane) {
      send_singly();
    } else {
      send_in_rounds(model_ == Model::coalesced ? work_.block : work_.count);
    }
    wire_.finish_with_all();
  }

 private:
  struct Bucket {
    u32 *next, *end;
  };

  void send_singly() {
    for (u64 i = 0; i < work_.count; ++i) {
      const detail::Place place = view_of(work_.table).distribution.place_in_block(work_.indices[i]);
      u32* room = wire_.take_room();
      *room = static_cast<u32>(place.offset);
      wire_.send(static_cast<u32>(place.pe), room, 1);
      if (i % 8 == 0) wire_.poll();
    }
  }

  /// A round fills a bucket for each PE until one is nearly full or `longest` updates are made, and then
  /// sends them all.
  void send_in_rounds(u64 longest) {
    const u32 n_pes = wire_.n_pes(), capacity = wire_.capacity();
    std::vector<Bucket> buckets(n_pes);
    for (u64 i = 0; i < work_.count; wire_.poll()) {
      for (Bucket& bucket : buckets) bucket.next = wire_.take_room(), bucket.end = bucket.next + capacity;
      i = fill(buckets.data(), i, std::min(work_.count, i + longest));
      // Each PE starts with its neighbour and ends with itself, so that they do not all turn to one PE.
      for (u32 step = 1; step <= n_pes; ++step) {
        const u32 pe = (wire_.pe() + step) % n_pes;
        u32* room = buckets[pe].end - capacity;
        wire_.send(pe, room, static_cast<u32>(buckets[pe].next - room));
      }
    }
  }

  /// Draws a block of places, and then deals them out in groups, as Scree's own sort does. Returns how far it
  /// got.
  u64 fill(Bucket* buckets, u64 i, u64 end) const {
    constexpr u64 kDrawn = 64, kGroup = 4;
    // These copies stay in registers.
    const detail::Distribution distribution = view_of(work_.table).distribution;
    const Indices indices = work_.indices;
    for (bool full = false; i < end && !full;) {
      detail::Place places[kDrawn];
      const u64 drawn = std::min(kDrawn, end - i);
      for (u64 j = 0; j < drawn; ++j) places[j] = distribution.place_in_block(indices[i++]);

      u64 j = 0;
      for (; j + kGroup <= drawn; j += kGroup) {
        Bucket* chosen[kGroup];
        u32* spots[kGroup];
        for (u64 k = 0; k < kGroup; ++k) chosen[k] = buckets + places[j + k].pe;
        for (u64 k = 0; k < kGroup; ++k)
          spots[k] = chosen[k]->next++, full |= spots[k] + 2 * kDrawn > chosen[k]->end;
        for (u64 k = 0; k < kGroup; ++k) *spots[k] = static_cast<u32>(places[j + k].offset);
      }
      for (; j < drawn; ++j) *buckets[places[j].pe].next++ = static_cast<u32>(places[j].offset);
    }
    return i;
  }

  const Model model_;
  Wire& wire_;
  const Histogram work_;
};

}  // namespace

std::unique_ptr<Rival> make_cpu_rival(Model model, Wire& wire, const Histogram& histogram) {
  return std::make_unique<CpuRival>(model, wire, histogram);
}

}  // namespace scree::bench
