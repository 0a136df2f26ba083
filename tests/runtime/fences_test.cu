// A thread that has seen a flag sees the data behind it. With a seed, the simulator may return a stale value
// to a load that no fence orders, so these tests can fail there when one is missing.
//
// The writer is whichever iteration starts first, so no thread waits for one that has yet to be scheduled.
#include "tests/support/helpers.hpp"

namespace scree::test {
namespace {

// Only one lane of each warp takes part, because a warp's lanes see each other's stores at once on the
// simulator.
constexpr size_t kFenceWarps = 32, kFenceLanes = 32;
constexpr uint64_t kFenceRounds = 30;

/// Many warps wait for each signal and read its data, so the warp that applied it is seldom the reader.
struct ReadAfterSignal {
  static constexpr size_t kLength = 8;
  Words data, flags;
  uint64_t *outgoing, *started, *fresh;

  struct Reached {
    uint64_t round;
    SCREE_FN bool operator()(uint64_t flag) const { return flag >= round; }
  };

  SCREE_FN void operator()(Context<>& ctx, size_t i) const {
    if (i % kFenceLanes != 0) return;
    const bool writes = atomic_add(started, 1) == 0;
    const size_t next = (ctx.pe() + 1) % ctx.n_pes();
    uint64_t seen = 0;
    for (uint64_t round = 1; round <= kFenceRounds; ++round) {
      const size_t first = (round - 1) * kLength;
      if (writes) {
        for (size_t j = 0; j < kLength; ++j) outgoing[j] = round;
        ctx.put_signal(data, next * data.local_size() + first, outgoing, kLength, flags, next, round);
      }
      ctx.wait_until(flags, ctx.pe(), Reached{round});
      if (data.local_data()[first + i / kFenceLanes % kLength] == round) ++seen;
    }
    atomic_add(fresh, seen);
  }
};

TEST(Fences, EveryWarpThatSeesASignalSeesItsData) {
  Runtime rt(without_flush_timeout());
  auto data = rt.array<uint64_t>(kFenceRounds * ReadAfterSignal::kLength * rt.n_pes());
  auto flags = rt.array<uint64_t>(rt.n_pes());
  auto outgoing = rt.buffer<uint64_t>(ReadAfterSignal::kLength);
  auto started = rt.buffer<uint64_t>(1), fresh = rt.buffer<uint64_t>(1);
  rt.for_each(kFenceWarps * kFenceLanes,
              ReadAfterSignal{data.ref(), flags.ref(), outgoing.data(), started.data(), fresh.data()});
  EXPECT_EQ(fresh.to_host()[0], kFenceWarps * kFenceRounds);
}

/// Each warp exchanges an element of its own on the next PE, and reads it back.
struct ReadAfterExchange {
  Words elements;
  uint64_t* fresh;

  SCREE_FN void operator()(Context<>& ctx, size_t i) const {
    if (i % kFenceLanes != 0) return;
    const size_t own = (ctx.pe() + 1) % ctx.n_pes() * kFenceWarps + i / kFenceLanes;
    for (uint64_t round = 1; round <= kFenceRounds; ++round) {
      ctx.exchange(elements, own, round);
      if (ctx.get(elements, own) == round) atomic_add(fresh, 1);
    }
  }
};

TEST(Fences, AGetSeesWhatTheThreadsLastWaitingCallStored) {
  Runtime rt(without_flush_timeout());
  auto elements = rt.array<uint64_t>(kFenceWarps * rt.n_pes());
  auto fresh = rt.buffer<uint64_t>(1);
  rt.for_each(kFenceWarps * kFenceLanes, ReadAfterExchange{elements.ref(), fresh.data()});
  EXPECT_EQ(fresh.to_host()[0], kFenceWarps * kFenceRounds);
}

/// One warp writes a value plainly and then raises a flag, round after round. It waits for nobody.
struct ReadAfterFlag {
  uint64_t *values, *flag, *started, *fresh;

  SCREE_FN void operator()(Context<>& /*ctx*/, size_t i) const {
    if (i % kFenceLanes != 0) return;
    const bool writes = atomic_add(started, 1) == 0;
    uint64_t seen = 0;
    for (uint64_t round = 1; round <= kFenceRounds; ++round) {
      if (writes) {
        values[round - 1] = round;
        atomic_store(flag, round);
      }
      while (atomic_load(flag) < round) {
      }
      if (values[round - 1] == round) ++seen;
    }
    atomic_add(fresh, seen);
  }
};

TEST(Fences, AtomicLoadSeesWhatCameBeforeAtomicStore) {
  Runtime rt;
  auto values = rt.buffer<uint64_t>(kFenceRounds), flag = rt.buffer<uint64_t>(1);
  auto started = rt.buffer<uint64_t>(1), fresh = rt.buffer<uint64_t>(1);
  rt.for_each(kFenceWarps * kFenceLanes,
              ReadAfterFlag{values.data(), flag.data(), started.data(), fresh.data()});
  EXPECT_EQ(fresh.to_host()[0], kFenceWarps * kFenceRounds);
}

}  // namespace
}  // namespace scree::test
