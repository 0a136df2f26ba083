// Active messages, and the exact end of an epoch in which handlers send.
#include "tests/support/helpers.hpp"

namespace scree::test {
namespace {

TEST(Handlers, AChainOfHopsEndsWithAnExactCount) {
  Runtime rt(without_flush_timeout());
  auto visits = rt.array<uint64_t>(rt.n_pes());
  const auto hops = static_cast<uint32_t>(by_backend(5000, 100));
  auto epoch = rt.epoch(Relay{visits.ref()});
  epoch.for_each(rt.pe() == 0 ? 1 : 0, Relay::Start{hops});
  epoch.finish();
  EXPECT_EQ(total(rt, visits), hops);
}

TEST(Handlers, AFanOutFarLargerThanRingsAndCreditsEndsWithAnExactCount) {
  Runtime rt(without_flush_timeout());
  auto visits = rt.array<uint64_t>(rt.n_pes());
  auto epoch = rt.epoch(Branch{visits.ref(), 10});
  epoch.for_each(rt.pe() == 0 ? 1 : 0, Branch::Start{static_cast<uint32_t>(by_backend(5, 4))});
  epoch.finish();
  EXPECT_EQ(total(rt, visits), by_backend(111'111, 11'111));
}

/// Answers the sender with what it was sent, if that came whole.
struct Echo {
  struct Message {
    Blob<124> blob;
    uint32_t key;
  };
  struct Reply {};
  template <class Ctx>
  SCREE_FN void operator()(Ctx& ctx, const Message& m) const {
    if (m.blob == Blob<124>::of(m.key + ctx.source())) ctx.send(ctx.source(), Reply{});
  }
};

struct CountEchoes {
  using Message = Echo::Reply;
  Words by_pair;
  template <class Ctx>
  SCREE_FN void operator()(Ctx& ctx, const Message& /*m*/) const {
    ctx.add(by_pair, ctx.pe() * ctx.n_pes() + ctx.source(), 1);
  }
};

struct CallEveryone {
  SCREE_FN void operator()(Context<Echo, Relay, CountEchoes>& ctx, size_t i) const {
    const auto key = static_cast<uint32_t>(i);
    ctx.send(static_cast<int>(i % ctx.n_pes()), Echo::Message{Blob<124>::of(key + ctx.pe()), key});
    if (i % 2 == 0) ctx.send(ctx.pe(), Relay::Message{3});
  }
};

TEST(Handlers, SeveralShareAnEpochKnowTheSenderAndTakeFromNoneTo128Bytes) {
  Runtime rt;
  const size_t each = by_backend(1000, 40), pairs = static_cast<size_t>(rt.n_pes()) * rt.n_pes();
  auto by_pair = rt.array<uint64_t>(pairs, Layout::cyclic());
  auto visits = rt.array<uint64_t>(rt.n_pes());
  auto epoch = rt.epoch(Echo{}, Relay{visits.ref()}, CountEchoes{by_pair.ref()});
  epoch.for_each(each * rt.n_pes(), CallEveryone{});
  epoch.finish();
  EXPECT_TRUE(holds(by_pair, std::vector<uint64_t>(pairs, each)));
  EXPECT_EQ(total(rt, visits), 3 * each * pairs / 2);
}

/// Uses each local atomic on eight words, while add messages reach the first of them.
struct UseAtomics {
  struct Message {
    uint64_t value;
  };
  Words words;
  template <class Ctx>
  SCREE_FN void operator()(Ctx& /*ctx*/, const Message& m) const {
    uint64_t* at = words.local_data();
    atomic_add(at, 1);
    atomic_min(at + 1, m.value);
    atomic_max(at + 2, m.value);
    atomic_or(at + 3, uint64_t{1} << m.value % 64);
    atomic_add(at + 4, atomic_exchange(at + 5, m.value));
    for (uint64_t seen = atomic_load(at + 6), old = 0;
         (old = atomic_compare_swap(at + 6, seen, seen + 2)) != seen;)
      seen = old;
    atomic_store(at + 7, 42);
  }
};

struct SendValues {
  Words words;
  SCREE_FN void operator()(Context<UseAtomics>& ctx, size_t i) const {
    const int next = (ctx.pe() + 1) % ctx.n_pes();
    ctx.send(next, UseAtomics::Message{i + 1});
    ctx.add(words, size_t{8} * next, 1);
    atomic_add(words.local_data(), 1);
  }
};

TEST(Handlers, LocalAtomicsHoldAgainstMessagesAndLoopBodies) {
  Runtime rt;
  const uint64_t n = by_backend(20'000, 200);
  auto words = rt.array<uint64_t>(size_t{8} * rt.n_pes());
  words.local_from_host(std::vector<uint64_t>{0, 99, 0, 0, 0, 0, 0, 0});
  auto epoch = rt.epoch(UseAtomics{words.ref()});
  epoch.for_each(n, SendValues{words.ref()});
  epoch.finish();
  const std::vector<uint64_t> at = words.local_to_host();
  EXPECT_TRUE(same(at, {3 * n, 1, n, ~uint64_t{0}, n * (n + 1) / 2 - at[5], at[5], 2 * n, 42}));
}

/// Makes the calls that do not wait, but that the proxy has to follow up.
struct ReadAndSignal {
  struct Message {
    uint32_t slot;
  };
  Words table, copies, data, flags;
  template <class Ctx>
  SCREE_FN void operator()(Ctx& ctx, const Message& m) const {
    const size_t at = table.size() - 1 - copies.global_index(m.slot);
    ctx.get_into(copies.local_data() + m.slot, table, at);
    const uint64_t value = draw(0, at);
    ctx.put_signal(data, at, &value, 1, flags, at, value);
  }
};

struct SendSlots {
  SCREE_FN void operator()(Context<ReadAndSignal>& ctx, size_t i) const {
    ctx.send((ctx.pe() + 1) % ctx.n_pes(), ReadAndSignal::Message{static_cast<uint32_t>(i)});
  }
};

TEST(Handlers, MayGatherAndSignal) {
  Runtime rt(without_flush_timeout());
  const size_t n = by_backend(2000, 50), size = n * rt.n_pes();
  std::vector<uint64_t> values(size);
  for (size_t i = 0; i < size; ++i) values[i] = draw(0, i);
  auto table = rt.array<uint64_t>(size), copies = rt.array<uint64_t>(size);
  auto data = rt.array<uint64_t>(size), flags = rt.array<uint64_t>(size, Layout::cyclic());
  table.local_from_host(own_part(table, values));
  auto epoch = rt.epoch(ReadAndSignal{table.ref(), copies.ref(), data.ref(), flags.ref()});
  epoch.for_each(n, SendSlots{});
  epoch.finish();
  EXPECT_TRUE(holds(copies, std::vector<uint64_t>(values.rbegin(), values.rend())));
  EXPECT_TRUE(holds(data, values));
  EXPECT_TRUE(holds(flags, values));
}

/// Counts the messages that reach it in another epoch than their own.
struct CheckEpoch {
  struct Message {
    uint32_t epoch;
  };
  Words counts;
  uint32_t epoch;
  template <class Ctx>
  SCREE_FN void operator()(Ctx& /*ctx*/, const Message& m) const {
    atomic_add(counts.local_data() + (m.epoch == epoch ? 0 : 1), 1);
  }
};

struct SendEpoch {
  uint32_t epoch;
  SCREE_FN void operator()(Context<CheckEpoch>& ctx, size_t i) const {
    ctx.send(static_cast<int>(i % ctx.n_pes()), CheckEpoch::Message{epoch});
  }
};

TEST(Handlers, TheNextEpochsMessagesWaitForAPeThatIsStillInTheLast) {
  Runtime rt;
  auto counts = rt.array<uint64_t>(size_t{2} * rt.n_pes());
  const uint64_t each = by_backend(3000, 20);
  for (uint32_t k = 0; k < 12; ++k) {
    const bool is_late = k % rt.n_pes() == static_cast<uint32_t>(rt.pe());
    if (is_late) std::this_thread::sleep_for(std::chrono::milliseconds(10));
    EXPECT_TRUE(same(counts.local_to_host(), {k * each * rt.n_pes(), 0}));
    auto epoch = rt.epoch(CheckEpoch{counts.ref(), k});
    epoch.for_each(each * rt.n_pes(), SendEpoch{k});
    epoch.finish();
  }
}

}  // namespace
}  // namespace scree::test
