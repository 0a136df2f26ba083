// Reads, quiet and signals. None of them may rely on the flush timeout.
#include "tests/support/helpers.hpp"

namespace scree::test {
namespace {

template <class T>
struct Read {
  ArrayRef<T> table;
  T *gathered, *got;
  size_t blocking;
  SCREE_FN void operator()(Context<>& ctx, size_t i) const {
    ctx.get_into(gathered + i, table, pick(table.size(), ctx.pe(), i));
    if (i < blocking) got[i] = ctx.get(table, pick(table.size(), ctx.pe(), i));
  }
};

template <size_t kBytes>
void check_reads(Runtime& rt) {
  using T = Blob<kBytes>;
  const size_t n = by_backend(10'000, 200), blocking = 70;
  auto table = rt.array<T>(211, Layout::interleaved(3));
  std::vector<T> values, expected;
  for (size_t i = 0; i < table.size(); ++i) values.push_back(T::of(i));
  for (size_t i = 0; i < n; ++i) expected.push_back(values[pick(table.size(), rt.pe(), i)]);
  table.local_from_host(own_part(table, values));

  auto gathered = rt.buffer<T>(n), got = rt.buffer<T>(blocking);
  rt.for_each(n, Read<T>{table.ref(), gathered.data(), got.data(), blocking});
  EXPECT_TRUE(same(gathered.to_host(), expected)) << kBytes << " bytes";
  expected.resize(blocking);
  EXPECT_TRUE(same(got.to_host(), expected)) << kBytes << " bytes";
}

TEST(Reads, BringElementsOfAnySize) {
  Runtime rt(without_flush_timeout());
  check_reads<3>(rt);
  check_reads<8>(rt);
  check_reads<20>(rt);
  check_reads<128>(rt);
}

template <class T>
struct TakeTickets {
  ArrayRef<T> counters, swapped;
  T *tickets, *displaced;
  SCREE_FN void operator()(Context<>& ctx, size_t i) const {
    tickets[i] = ctx.fetch_add(counters, counters.size() - 1, 1);
    displaced[i] = ctx.exchange(swapped, 0, tickets[i] + 1);
  }
};

template <class T>
void check_tickets(Runtime& rt) {
  const size_t n = by_backend(300, 70);
  auto counters = rt.array<T>(rt.n_pes()), swapped = rt.array<T>(1);
  auto tickets = rt.buffer<T>(n), displaced = rt.buffer<T>(n);
  rt.for_each(n, TakeTickets<T>{counters.ref(), swapped.ref(), tickets.data(), displaced.data()});

  // Every ticket was given once, and every value that was stored was either displaced once or is still there.
  std::vector<T> given = rt.all_gather(tickets.to_host()), seen = rt.all_gather(displaced.to_host()),
                 expected(given.size());
  seen.push_back(rt.all_gather(swapped.local_to_host()).at(0));
  std::sort(given.begin(), given.end());
  std::sort(seen.begin(), seen.end());
  std::iota(expected.begin(), expected.end(), T{0});
  EXPECT_TRUE(same(given, expected));
  expected.push_back(static_cast<T>(expected.size()));
  EXPECT_TRUE(same(seen, expected));
}

TEST(Reads, FetchAddAndExchangeAreAtomic) {
  Runtime rt(without_flush_timeout());
  check_tickets<std::int32_t>(rt);
  check_tickets<double>(rt);
}

/// A read and a write that only the lock keeps together.
struct IncrementUnderLock {
  Words lock, counter;
  SCREE_FN void operator()(Context<>& ctx, size_t /*i*/) const {
    const size_t last = counter.size() - 1;
    for (int round = 0; round < 5; ++round) {
      while (ctx.compare_swap(lock, 0, 0, ctx.pe() + 1) != 0) {
      }
      ctx.put(counter, last, ctx.get(counter, last) + 1);
      ctx.quiet();
      ctx.exchange(lock, 0, 0);
    }
  }
};

TEST(Reads, CompareSwapAndQuietMakeALock) {
  Runtime rt(without_flush_timeout());
  auto lock = rt.array<uint64_t>(1), counter = rt.array<uint64_t>(rt.n_pes());
  rt.for_each(1, IncrementUnderLock{lock.ref(), counter.ref()});
  EXPECT_EQ(total(rt, counter), uint64_t{5} * rt.n_pes());
}

struct WriteThenRead {
  Words table;
  uint64_t *copies, *wrong;
  SCREE_FN void operator()(Context<>& ctx, size_t i) const {
    const size_t at = i * ctx.n_pes() + ctx.pe();
    ctx.put(table, at, draw(0, at));
    ctx.quiet();
    ctx.get_into(copies + i, table, at);
    ctx.quiet();
    if (copies[i] != draw(0, at)) atomic_add(wrong, 1);
  }
};

TEST(Quiet, CompletesPutsAndGets) {
  Runtime rt(without_flush_timeout());
  const size_t n = by_backend(200, 100);
  auto table = rt.array<uint64_t>(n * rt.n_pes());
  auto copies = rt.buffer<uint64_t>(n), wrong = rt.buffer<uint64_t>(1);
  rt.for_each(n, WriteThenRead{table.ref(), copies.data(), wrong.data()});
  EXPECT_EQ(wrong.to_host()[0], 0U);
}

template <class T>
struct PutStretch {
  ArrayRef<T> array;
  const T* values;
  size_t length;
  SCREE_FN void operator()(Context<>& ctx, size_t i) const {
    const size_t first = (i * ctx.n_pes() + ctx.pe()) * length;
    ctx.put_n(array, first, values + first, length);
    ctx.put_n(array, array.size(), values, 0);
  }
};

TEST(PutN, CrossesPesAndPages) {
  Runtime rt;
  using T = Blob<12>;
  const size_t length = by_backend(1500, 90);
  std::vector<T> values(3 * length * rt.n_pes());
  for (size_t i = 0; i < values.size(); ++i) values[i] = T::of(i);
  auto source = rt.buffer<T>(values.size());
  source.from_host(values);
  for (const Layout layout : {Layout::block(), Layout::interleaved(50)}) {
    auto array = rt.array<T>(values.size(), layout);
    rt.for_each(3, PutStretch<T>{array.ref(), source.data(), length});
    EXPECT_TRUE(holds(array, values));
  }
}

struct AtLeast {
  uint64_t least;
  SCREE_FN bool operator()(uint64_t value) const { return value >= least; }
};

/// A block of data goes round the PEs inside one kernel, and grows by one at each.
struct PassBlockRound {
  Words data, flags;
  uint64_t* scratch;
  uint64_t rounds;
  SCREE_FN void operator()(Context<>& ctx, size_t /*i*/) const {
    const size_t length = data.local_size(), next = (ctx.pe() + 1) % ctx.n_pes();
    for (uint64_t round = 0; round < rounds; ++round) {
      ctx.wait_until(flags, ctx.pe(), AtLeast{ctx.pe() == 0 ? round : round + 1});
      for (size_t j = 0; j < length; ++j) scratch[j] = data.local_data()[j] + 1;
      ctx.put_signal(data, next * length, scratch, length, flags, next, round + 1);
    }
  }
};

TEST(Signals, LandAfterTheirData) {
  Runtime rt(without_flush_timeout());
  const uint64_t length = by_backend(3000, 150), rounds = by_backend(20, 3), n_pes = rt.n_pes();
  auto data = rt.array<uint64_t>(length * n_pes), flags = rt.array<uint64_t>(n_pes);
  auto scratch = rt.buffer<uint64_t>(length);
  rt.for_each(1, PassBlockRound{data.ref(), flags.ref(), scratch.data(), rounds});
  EXPECT_TRUE(
      same(data.local_to_host(),
           std::vector<uint64_t>(length, rt.pe() == 0 ? rounds * n_pes : (rounds - 1) * n_pes + rt.pe())));
}

struct SignalRepeatedly {
  Words flags;
  uint64_t* seen;
  SCREE_FN void operator()(Context<>& ctx, size_t /*i*/) const {
    const size_t next = (ctx.pe() + 1) % ctx.n_pes();
    for (uint64_t value = 1; value <= 20; ++value) ctx.put_signal(flags, 0, nullptr, 0, flags, next, value);
    ctx.quiet();
    *seen = ctx.get(flags, next);
  }
};

TEST(Signals, ToOneFlagKeepTheirOrderAndQuietWaitsForThem) {
  Runtime rt(without_flush_timeout());
  auto flags = rt.array<uint64_t>(rt.n_pes());
  auto seen = rt.buffer<uint64_t>(1);
  rt.for_each(1, SignalRepeatedly{flags.ref(), seen.data()});
  EXPECT_EQ(seen.to_host()[0], 20U);
}

struct Acknowledge {
  struct Message {};
  Words flags;
  template <class Ctx>
  SCREE_FN void operator()(Ctx& ctx, const Message& /*m*/) const {
    ctx.add(flags, ctx.source(), 1);
  }
};

/// Many iterations send, over every rail, and then one waits for all of the answers.
struct CallAll {
  SCREE_FN void operator()(Context<Acknowledge>& ctx, size_t i) const {
    ctx.send(static_cast<int>(i % ctx.n_pes()), Acknowledge::Message{});
  }
};
struct AwaitCount {
  Words flags;
  uint64_t count;
  uint64_t* seen;
  SCREE_FN void operator()(Context<Acknowledge>& ctx, size_t /*i*/) const {
    *seen = ctx.wait_until(flags, ctx.pe(), AtLeast{count});
  }
};

TEST(WaitUntil, FlushesWhatItWaitsOnAndServesEveryRail) {
  Config config = without_flush_timeout();
  config.rails = 3;
  config.loopback = true;
  Runtime rt(config);
  auto flags = rt.array<uint64_t>(rt.n_pes());
  auto seen = rt.buffer<uint64_t>(1);
  const uint64_t count = by_backend(20'000, 2000);
  auto epoch = rt.epoch(Acknowledge{flags.ref()});
  epoch.for_each(count, CallAll{});
  epoch.for_each(1, AwaitCount{flags.ref(), count, seen.data()});
  epoch.finish();
  EXPECT_EQ(seen.to_host()[0], count);
}

/// Reaches the flag through two more messages within the waiting PE.
struct RaiseOwnFlag {
  struct Message {
    int hops;
  };
  Words flags;
  template <class Ctx>
  SCREE_FN void operator()(Ctx& ctx, const Message& m) const {
    m.hops == 0 ? ctx.put(flags, ctx.pe(), 1) : ctx.send(ctx.pe(), Message{m.hops - 1});
  }
};

struct WaitOrRaise {
  Words flags;
  SCREE_FN void operator()(Context<RaiseOwnFlag>& ctx, size_t /*i*/) const {
    if (ctx.pe() == ctx.n_pes() - 1) ctx.send(0, RaiseOwnFlag::Message{2});
    if (ctx.pe() == 0) ctx.wait_until(flags, 0, AtLeast{1});
  }
};

TEST(WaitUntil, AlsoFlushesWhatIsSentAfterItHasBegun) {
  Runtime rt(without_flush_timeout());
  auto flags = rt.array<uint64_t>(rt.n_pes());
  auto epoch = rt.epoch(RaiseOwnFlag{flags.ref()});
  if (rt.pe() != 0) std::this_thread::sleep_for(std::chrono::milliseconds(30));
  epoch.for_each(1, WaitOrRaise{flags.ref()});
  epoch.finish();
  EXPECT_EQ(total(rt, flags), 1U);
}

}  // namespace
}  // namespace scree::test
