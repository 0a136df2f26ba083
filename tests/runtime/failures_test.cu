// Misuse gives an Error on every PE that names the cause and where it arose. The last PE is the one at fault.
#include "tests/support/helpers.hpp"

namespace scree::test {
namespace {

bool at_fault(const Runtime& rt) { return rt.pe() == rt.n_pes() - 1; }
std::string culprit(const Runtime& rt) { return "PE " + std::to_string(rt.n_pes() - 1); }

struct Never {
  SCREE_FN bool operator()(uint64_t /*value*/) const { return false; }
};

/// The PE at fault makes call number `which` at `index`, while the others wait for something that never
/// comes.
struct Misstep {
  Words array;
  int which;
  size_t index;
  uint64_t* scratch;

  SCREE_FN void operator()(Context<Relay>& ctx, size_t /*i*/) const {
    if (ctx.pe() != ctx.n_pes() - 1)
      return static_cast<void>(ctx.wait_until(array, array.global_index(0), Never{}));
    switch (which) {
      case 0: return ctx.add(array, index, 1);
      case 1: return ctx.put(array, index, 1);
      case 2: return ctx.get_into(scratch, array, index);
      case 3: return ctx.put_n(array, index - 1, scratch, 2);
      case 4: return ctx.put_signal(array, 0, scratch, 1, array, index, 1);
      case 5: return ctx.send(static_cast<int>(index), Relay::Message{1});
      case 6: return static_cast<void>(ctx.wait_until(array, index, Never{}));
      case 7: return ctx.get_into(static_cast<uint64_t*>(nullptr), array, index);
      default:
        while (ctx.fetch_add(array, index, 1) != 12345) {
        }
    }
  }
};

void expect_misstep(int which, size_t index, std::initializer_list<std::string> words) {
  Runtime rt;
  auto array = rt.array<uint64_t>(1024), neighbour = rt.array<uint64_t>(1024);
  auto scratch = rt.buffer<uint64_t>(2);
  scratch.fill(9);
  auto epoch = rt.epoch(Relay{neighbour.ref()});
  epoch.for_each(1, Misstep{array.ref(), which, index, scratch.data()});
  EXPECT_TRUE(fails_with(words, [&] { epoch.finish(); }));
  EXPECT_TRUE(fails_with({culprit(rt)}, [&] { rt.barrier(); })) << "the failure stays";
  EXPECT_TRUE(holds(array, std::vector<uint64_t>(1024)));
  EXPECT_TRUE(holds(neighbour, std::vector<uint64_t>(1024)));
}

TEST(Misuse, AnIndexOutOfRangeWritesNothing) {
  expect_misstep(0, 1024, {"add() at index 1024 of an array of 1024 elements"});
  expect_misstep(1, ~size_t{0}, {"put() at index 18446744073709551615"});
  expect_misstep(2, 5000, {"get_into() at index 5000"});
  expect_misstep(3, 1024, {"put_n() at index 1024"});
  expect_misstep(4, 1024, {"put_signal() at index 1024"});
  expect_misstep(8, 1024, {"fetch_add() at index 1024"});
}

TEST(Misuse, APeOutOfRange) {
  expect_misstep(5, 99, {"send() to PE 99"});
  expect_misstep(5, ~size_t{0}, {"send() to PE -1"});
}

TEST(Misuse, AGatherWithNowhereToGo) { expect_misstep(7, 0, {"get_into()", "global memory"}); }

TEST(Misuse, WaitingOnAnotherPesElement) {
  if (Runtime().n_pes() == 1) GTEST_SKIP() << "it takes two PEs";
  expect_misstep(6, 0, {"wait_until() on element 0, which PE 0 owns"});
}

struct FloodThenMiss {
  Words table;
  size_t bad_iteration;
  SCREE_FN void operator()(Context<>& ctx, size_t i) const {
    const bool misses = i == bad_iteration && ctx.pe() == ctx.n_pes() - 1;
    ctx.add(table, misses ? table.size() : pick(table.size(), 0, i), 1);
  }
};

TEST(Misuse, EndsLoopsThatAreBlockedOnFullRings) {
  Runtime rt;
  auto table = rt.array<uint64_t>(1000);
  EXPECT_TRUE(fails_with({culprit(rt), "index 1000"}, [&] {
    rt.for_each(by_backend(uint64_t{1} << 50, 1 << 18), FloodThenMiss{table.ref(), 5000});
  }));
}

TEST(Misuse, ARefToAFreedArrayEvenIfAnotherHasItsPlace) {
  Runtime rt;
  const Words stale = rt.array<uint64_t>(100).ref();
  auto successor = rt.array<uint64_t>(100);
  EXPECT_TRUE(fails_with({culprit(rt), "add()", "freed"},
                         [&] { rt.for_each(at_fault(rt) ? 50 : 0, Scatter{stale}); }));
  EXPECT_TRUE(holds(successor, std::vector<uint64_t>(100)));
}

TEST(Misuse, AnArrayFreedWithinAnEpochServesEarlierLoopsButNoLaterOne) {
  Runtime rt;
  const auto work = [&](size_t later) {
    auto table = rt.array<uint64_t>(100);
    const Scatter body{table.ref()};
    auto epoch = rt.epoch();
    epoch.for_each(500, body);
    table = {};
    epoch.for_each(later, body);
    epoch.finish();
  };
  EXPECT_NO_THROW(work(0));
  EXPECT_TRUE(fails_with({culprit(rt), "freed"}, [&] { work(at_fault(rt) ? 1 : 0); }));
}

TEST(Misuse, AMessageForAnArrayThatOnlyItsOwnerHasFreed) {
  Runtime rt;
  auto table = rt.array<uint64_t>(100);
  const Words ref = table.ref();
  if (at_fault(rt)) table = {};
  EXPECT_TRUE(fails_with({culprit(rt), "freed"}, [&] { rt.for_each(rt.pe() == 0 ? 200 : 0, Scatter{ref}); }));
}

struct UseOldContext {
  Context<> old;
  Words table;
  SCREE_FN void operator()(Context<>& ctx, size_t /*i*/) const {
    ctx.add(table, 0, 0);
    old.add(table, table.size() - 1, 1);
  }
};

TEST(Misuse, AContextAfterFinish) {
  Runtime rt;
  auto table = rt.array<uint64_t>(100);
  auto epoch = rt.epoch();
  const Context<> old = epoch.context();
  epoch.finish();
  EXPECT_TRUE(fails_with({culprit(rt), "after its epoch's finish()"}, [&] {
    rt.for_each(at_fault(rt) ? 1 : 0, UseOldContext{old, table.ref()});
  }));
  EXPECT_TRUE(holds(table, std::vector<uint64_t>(100)));
}

TEST(Misuse, AnEpochAfterFinish) {
  Runtime rt;
  auto epoch = rt.epoch();
  epoch.finish();
  EXPECT_TRUE(fails_with({culprit(rt), "for_each()", "finish()"},
                         [&] { at_fault(rt) ? epoch.for_each(1, Scatter{}) : rt.barrier(); }));
}

TEST(Misuse, TwoEpochsAtOnce) {
  Runtime rt;
  auto epoch = rt.epoch();
  EXPECT_TRUE(fails_with({culprit(rt), "before the last one's finish()"},
                         [&] { at_fault(rt) ? rt.epoch().finish() : epoch.finish(); }));
}

TEST(Misuse, AnExceptionThatLeavesAnEpochOnOnePe) {
  Runtime rt;
  auto table = rt.array<uint64_t>(1000);
  const auto work = [&] {
    auto epoch = rt.epoch();
    epoch.for_each(by_backend(500'000, 5000), Scatter{table.ref()});
    if (at_fault(rt)) throw std::logic_error("the program's own");
    epoch.finish();
  };
  if (at_fault(rt))
    EXPECT_THROW(work(), std::logic_error);
  else
    EXPECT_TRUE(fails_with({culprit(rt), "an exception left an epoch"}, work));
  EXPECT_TRUE(fails_with({culprit(rt), "an exception left an epoch"}, [&] { rt.barrier(); }));
}

TEST(Misuse, SpillPastItsLimit) {
  Config config = Config::from_env();
  config.spill_limit = 64 << 10;
  config.buffer_size = 4096;
  Runtime rt(config);
  auto visits = rt.array<uint64_t>(rt.n_pes());
  auto epoch = rt.epoch(Branch{visits.ref(), 8});
  epoch.for_each(1, Branch::Start{1000});
  EXPECT_TRUE(fails_with({"spill", "SCREE_SPILL_LIMIT"}, [&] { epoch.finish(); }));
}

/// Runs `odd` on the PE at fault and `usual` on the others.
template <class Odd, class Usual>
void expect_disagreement(std::initializer_list<std::string> words, Odd odd, Usual usual) {
  Runtime rt;
  auto table = rt.array<uint64_t>(1000);
  EXPECT_TRUE(fails_with(words, [&] { at_fault(rt) ? odd(rt, table.ref()) : usual(rt, table.ref()); }));
}

TEST(Disagreement, OnAnEpochOrItsHandlers) {
  if (Runtime().n_pes() == 1) GTEST_SKIP() << "it takes two PEs";
  const auto relay = [](size_t n) {
    return [n](Runtime& rt, Words table) {
      auto epoch = rt.epoch(Relay{table});
      epoch.for_each(n, Relay::Start{1});
      epoch.finish();
    };
  };
  const auto branch = [](Runtime& rt, Words table) { rt.epoch(Branch{table, 1}).finish(); };
  const auto plain = [](Runtime& rt, Words /*table*/) { rt.epoch().finish(); };
  const auto barrier = [](Runtime& rt, Words /*table*/) { rt.barrier(); };
  const auto flood = [](Runtime& rt, Words table) {
    rt.for_each(by_backend(uint64_t{1} << 50, 1 << 18), Scatter{table});
  };
  expect_disagreement({"disagree", "handlers"}, branch, relay(0));
  expect_disagreement({"disagree", "handlers"}, branch, relay(100));
  expect_disagreement({"disagree", "handlers"}, plain, relay(100));
  expect_disagreement({"disagree", "barrier()", "finish()"}, barrier, plain);
  expect_disagreement({"disagree", "collective"}, barrier, flood);
  // Here no letter and no batch can tell, so a heartbeat is the first to.
  const auto dawdle = [](Runtime& rt, Words /*table*/) {
    auto epoch = rt.epoch();
    std::this_thread::sleep_for(std::chrono::milliseconds(1500));
    epoch.finish();
  };
  expect_disagreement({"disagree", "barrier()", "finish()"}, barrier, dawdle);
}

TEST(Misuse, AWaitCanBeInterruptedByTheProgram) {
  int calls = 0;
  Config config = Config::from_env();
  config.while_waiting = [&] {
    if (calls != 0 && ++calls == 3) throw std::runtime_error("the user has had enough");
  };
  Runtime rt(config);
  if (rt.n_pes() == 1) GTEST_SKIP() << "it takes two PEs";
  auto flags = rt.array<uint64_t>(rt.n_pes());
  calls = at_fault(rt) ? 1 : 0;
  const auto wait_for_ever = [&] {
    auto epoch = rt.epoch(Relay{flags.ref()});
    if (!at_fault(rt)) epoch.for_each(1, Misstep{flags.ref(), 0, 0, nullptr});
    epoch.finish();
  };
  EXPECT_TRUE(fails_with({culprit(rt), "had enough"}, wait_for_ever));
}

}  // namespace
}  // namespace scree::test
