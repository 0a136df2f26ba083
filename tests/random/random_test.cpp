// Random programs against their serial oracle. RANDOM_SEEDS=N runs more of them, and RANDOM_SEEDS=FIRST-LAST
// those.
#include <set>

#include "tests/random/runner.hpp"
#include "tests/support/thread_job.hpp"

namespace scree::test::programs {
namespace {

constexpr unsigned kSeeds = 24;

uint32_t scale() { return by_backend(150, 40); }

void for_each_seed(unsigned usual, const std::function<void(unsigned)>& body) {
  unsigned first = 1, last = usual;
  if (const char* asked = std::getenv("RANDOM_SEEDS")) {
    last = std::stoi(asked);
    if (const char* dash = std::strchr(asked, '-')) first = std::exchange(last, std::stoi(dash + 1));
  }
  for (unsigned seed = first; seed <= last && !testing::Test::HasFailure(); ++seed) body(seed);
}

/// The seed also draws the number of PEs, rails, sizes, routing, and a network that delays and reorders.
TEST(RandomPrograms, MatchTheOracleInThreads) {
  for_each_seed(by_backend(kSeeds, 6), [](unsigned seed) {
    const ThreadJob job = ThreadJob::drawn(seed);
    const Program program = generate(seed, job.n_pes, scale());
    const std::vector<State> expected = run_serially(program);
    job.run([&](Runtime& rt) { EXPECT_EQ(first_difference(rt, program, expected), ""); });
  });
}

TEST(RandomPrograms, MatchTheOracleOnThisJob) {
  for_each_seed(by_backend(8, 3), [](unsigned seed) {
    Runtime rt;
    const Program program = generate(seed, rt.n_pes(), scale());
    const std::string difference = first_difference(rt, program, run_serially(program));
    EXPECT_EQ(rt.all_reduce(difference.size(), Op::max), 0U)
        << "seed " << seed << ", PE " << rt.pe() << ": " << difference;
  });
}

TEST(RandomPrograms, TheUsualSeedsMakeEveryCallAndUseEveryElement) {
  std::set<Call> calls[2];  // by loops, and by handlers
  std::set<Element> elements[2];
  std::set<std::pair<Call, Holder>> on_containers[2];
  for (unsigned seed = 1; seed <= kSeeds; ++seed) {
    for (const EpochPlan& epoch : generate(seed, ThreadJob::drawn(seed).n_pes, scale()).epochs) {
      std::vector<int> is_handler(epoch.routines.size(), 1);
      for (const Loop& loop : epoch.loops) std::fill_n(is_handler.begin() + loop.first, loop.count, 0);
      for (size_t r = 0; r < epoch.routines.size(); ++r) {
        for (uint32_t k = epoch.routines[r].begin; k < epoch.routines[r].end; ++k) {
          calls[is_handler[r]].insert(epoch.steps[k].call);
          elements[is_handler[r]].insert(epoch.steps[k].element);
          if (epoch.steps[k].holder != Holder::array)
            on_containers[is_handler[r]].emplace(epoch.steps[k].call, epoch.steps[k].holder);
        }
      }
    }
  }
  EXPECT_EQ(calls[0].size(), size_t{kCalls});
  EXPECT_EQ(calls[1].size(), static_cast<size_t>(Call::get));
  for (const std::set<Element>& used : elements) EXPECT_EQ(used.size(), size_t{kElements});
  for (const auto& used : on_containers) EXPECT_EQ(used.size(), static_cast<size_t>(Call::get_into) + 1);
}

TEST(RandomPrograms, AnyStepCanFailTheJob) {
  for_each_seed(3, [](unsigned seed) {
    Runtime rt;
    const Program program = generate(seed, rt.n_pes(), scale());
    const auto longest =
        std::max_element(program.epochs.begin(), program.epochs.end(),
                         [](const auto& a, const auto& b) { return a.steps.size() < b.steps.size(); });
    const auto step = static_cast<uint32_t>(pick(longest->steps.size(), seed, 0));
    EXPECT_TRUE(fails_with({"the program gave up"},
                           [&] { first_difference(rt, program, run_serially(program), step); }));
  });
}

TEST(RandomPrograms, ASingleLostMessageIsNoticed) {
  Runtime rt;
  for (const Call call : {Call::increment, Call::get_into, Call::ticket, Call::push, Call::get_n}) {
    for (unsigned seed = 1;; ++seed) {
      Program program = generate(seed, rt.n_pes(), scale());
      const std::vector<State> expected = run_serially(program);
      std::vector<Step>& steps = program.epochs[0].steps;
      const auto step = std::find_if(steps.begin(), steps.end(),
                                     [&](const Step& one) { return one.call == call && one.count > 0; });
      if (step == steps.end()) continue;
      --step->count;
      EXPECT_NE(rt.all_reduce(first_difference(rt, program, expected).size(), Op::max), 0U);
      break;
    }
  }
}

}  // namespace
}  // namespace scree::test::programs
