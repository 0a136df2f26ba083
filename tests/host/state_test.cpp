// The state that a PE's threads share.
#include <gtest/gtest.h>

#include "host/state/shared_state.hpp"

namespace scree::test {
namespace {

using namespace detail;

TEST(EpochGate, ABatchIsForNowForLaterOrForNeverAcrossTheWrap) {
  EpochGate gate(~u64{0});
  const Label first{.epoch = ~u64{0}, .handler_hash = 5}, skipped{.epoch = 0};
  EXPECT_FALSE(gate.admits(first));
  gate.open(5, {8});
  EXPECT_TRUE(gate.admits(first));
  EXPECT_THROW(gate.admits({.epoch = first.epoch, .handler_hash = 6}), Error);

  gate.begin_collective(), gate.end_collective();
  EXPECT_FALSE(gate.admits(skipped));
  gate.begin_collective();
  EXPECT_THROW(gate.admits(skipped), Error);
}

TEST(ArrayTable, ARetiredArrayStillReceivesAndAStaleIdFindsNothing) {
  const auto table = std::make_unique<ArrayTable>();
  constexpr u32 kId = kMaxArrays + 3, kNext = 2 * kMaxArrays + 3;
  EXPECT_EQ(table->find(0), nullptr);
  table->add({{.id = kId}, 8});
  table->retire(kId);
  EXPECT_TRUE(table->find(kId) != nullptr && !table->may_send_to(kId));
  table->remove(kId);
  table->add({{.id = kNext}, 4});
  EXPECT_TRUE(table->find(kId) == nullptr && table->may_send_to(kNext));
}

TEST(FailureLatch, KeepsTheFirstFailureAndRaisesTheAbortFlag) {
  const EpochGate gate(0);
  FailureLatch latch(2, gate);
  PeMemory memory{};
  latch.watch(memory);
  latch.check_device();
  EXPECT_FALSE(latch.failed());
  latch.fail("the first"), latch.fail("the second");
  EXPECT_EQ(latch.failure().message, "scree: PE 2: the first");
  EXPECT_EQ(memory.orders.abort, 1U);
  EXPECT_TRUE(latch.halted());
}

TEST(FailureLatch, LetsEarlierCollectivesCompleteOnlyWithinTheGrace) {
  EpochGate gate(0);
  FailureLatch recent(0, gate), old(0, gate);
  recent.fail(Failure{.message = "", .position = 1, .noticed = Clock::now() + std::chrono::hours(1)});
  old.fail(Failure{.message = "", .position = 1, .noticed = Clock::now() - FailureLatch::kGrace});
  EXPECT_TRUE(old.halted() && !recent.halted());
  gate.end_collective();
  EXPECT_TRUE(recent.halted());
}

}  // namespace
}  // namespace scree::test
