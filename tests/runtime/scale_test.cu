// Long runs on the CPU backend: exact counts, bounded memory, and an idle PE that leaves its core alone.
#include <sys/resource.h>

#include "tests/support/helpers.hpp"

namespace scree::test {
namespace {

rusage usage() {
  rusage now{};
  getrusage(RUSAGE_SELF, &now);
  return now;
}

/// Runs `work(10^7)` and `work(10^8)`. Each test has a process of its own, or an earlier peak would hide this
/// one. The `bytes_held` that the test itself has taken earn no allowance.
template <class Work>
void expect_flat_memory(Work work, size_t bytes_held = 0) {
  work(10'000'000);
  const long small = usage().ru_maxrss;
  work(100'000'000);
  const long large = usage().ru_maxrss;
  std::printf("peak memory: %ld KiB after 10^7 messages, %ld KiB after 10^8\n", small, large);
  EXPECT_LE(large, small + (small - static_cast<long>(bytes_held / 1024)) / 10);
}

TEST(Scale, MemoryDoesNotGrowWithUpdates) {
  Runtime rt;
  auto table = rt.array<uint64_t>(1000);
  expect_flat_memory([&](uint64_t n) { rt.for_each(n / rt.n_pes(), Scatter{table.ref()}); });
  EXPECT_EQ(total(rt, table), 110'000'000U);
}

constexpr size_t kByteValues = 255;

struct GatherBytes {
  ArrayRef<uint8_t> table;
  uint8_t* answers;
  SCREE_FN void operator()(Context<>& ctx, size_t i) const {
    ctx.get_into(answers + i, table, pick(kByteValues, ctx.pe(), i));
  }
};

/// Element k of the table holds k + 1, so a get that is lost leaves a 0 that no element has.
struct CountWrongBytes {
  const uint8_t* answers;
  uint64_t* wrong;
  SCREE_FN void operator()(Context<>& ctx, size_t i) const {
    if (answers[i] != pick(kByteValues, ctx.pe(), i) + 1) atomic_add(wrong, 1);
  }
};

TEST(Scale, MemoryDoesNotGrowWithGets) {
  Runtime rt;
  auto table = rt.array<uint8_t>(kByteValues);
  std::vector<uint8_t> values(kByteValues);
  std::iota(values.begin(), values.end(), 1);
  table.local_from_host(own_part(table, values));
  auto answers = rt.buffer<uint8_t>(100'000'000 / rt.n_pes());
  auto wrong = rt.buffer<uint64_t>(1);
  const auto gather = [&](uint64_t n) {
    answers.fill(0);
    rt.for_each(n / rt.n_pes(), GatherBytes{table.ref(), answers.data()});
    rt.for_each(n / rt.n_pes(), CountWrongBytes{answers.data(), wrong.data()});
  };
  expect_flat_memory(gather, answers.size());
  EXPECT_EQ(wrong.to_host()[0], 0U);
}

struct CountOrPush {
  MapRef<uint64_t, uint64_t> counts;
  BagRef<uint64_t> bag;
  uint64_t distinct;  // This is 0 for the bag.
  SCREE_FN void operator()(Context<>& ctx, size_t i) const {
    distinct != 0 ? ctx.add(counts, i % distinct, 1) : ctx.push(bag, 0, i);
  }
};

TEST(Scale, AMapsMemoryFollowsItsEntriesAndNotItsMessages) {
  constexpr uint64_t kDistinct = 2'000'000;
  Runtime rt;
  auto counts = rt.map<uint64_t, uint64_t>();
  rt.for_each(kDistinct, CountOrPush{counts.ref(), {}, 1000});
  const long before = usage().ru_maxrss;
  expect_flat_memory([&](uint64_t n) {
    rt.for_each(n / rt.n_pes(), CountOrPush{counts.ref(), {}, kDistinct});
  });
  EXPECT_EQ(rt.all_reduce(counts.local_size(), Op::sum), kDistinct);
  EXPECT_LT(
      1024.0 * static_cast<double>(usage().ru_maxrss - before) / static_cast<double>(counts.local_size()),
      36);
}

TEST(Scale, AContainerThatRunsOutOfMemoryIsNamedOnEveryPe) {
  rlimit before{};
  getrlimit(RLIMIT_DATA, &before);
  for (const bool is_map : {true, false}) {
    Runtime rt;
    auto counts = rt.map<uint64_t, uint64_t>();
    auto bag = rt.bag<uint64_t>();
    const rlimit scarce{256 << 20, before.rlim_max};
    setrlimit(RLIMIT_DATA, &scarce);
    EXPECT_TRUE(fails_with(
        {is_map ? "a map of 8-byte keys and 8-byte values" : "a bag of 8-byte values", "cannot grow to"},
        [&] {
          rt.for_each(100'000'000, CountOrPush{counts.ref(), bag.ref(), is_map ? UINT64_MAX : 0});
        }));
    setrlimit(RLIMIT_DATA, &before);
  }
}

TEST(Scale, MemoryDoesNotGrowWithForwardedMessages) {
  Runtime rt;
  auto visits = rt.array<uint64_t>(rt.n_pes());
  expect_flat_memory([&](uint64_t n) {
    auto epoch = rt.epoch(Relay{visits.ref()});
    epoch.for_each(n / rt.n_pes(), Relay::Start{2});
    epoch.finish();
  });
  EXPECT_EQ(total(rt, visits), 220'000'000U);
}

TEST(Scale, AChainOfAMillionHopsAndAFanOutToTenMillion) {
  Runtime rt;
  auto relayed = rt.array<uint64_t>(rt.n_pes()), branched = rt.array<uint64_t>(rt.n_pes());
  auto epoch = rt.epoch(Relay{relayed.ref()}, Branch{branched.ref(), 10});
  epoch.for_each(rt.pe() == 0 ? 1 : 0, Relay::Start{1'000'000});
  epoch.for_each(rt.pe() == 0 ? 1 : 0, Branch::Start{7});
  epoch.finish();
  EXPECT_EQ(total(rt, relayed), 1'000'000U);
  EXPECT_EQ(total(rt, branched), 11'111'111U);
}

/// Processor time, unlike wall time, does not depend on what else the machine is doing.
template <class Idle>
double share_of_a_core(Idle idle) {
  const std::clock_t before = std::clock();
  const auto start = std::chrono::steady_clock::now();
  idle();
  const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - start;
  return static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC / wall.count();
}

TEST(Scale, AnIdlePeLeavesItsCoreAlone) {
  Runtime rt;
  const auto nap = [] { std::this_thread::sleep_for(std::chrono::seconds(1)); };
  const double between_epochs = share_of_a_core(nap);
  auto epoch = rt.epoch();
  const double in_an_epoch = share_of_a_core(nap);
  const double in_finish = share_of_a_core([&] {
    if (rt.pe() == 0) nap();
    epoch.finish();
  });
  std::printf("idle: %.1f%% between epochs, %.1f%% in one, %.1f%% in finish()\n", 100 * between_epochs,
              100 * in_an_epoch, 100 * in_finish);
  EXPECT_LT(std::max({between_epochs, in_an_epoch, in_finish}), 0.05);
}

}  // namespace
}  // namespace scree::test
