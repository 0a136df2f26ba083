// The order of quiet(), signals and gets, over a route whose fences pass when the test says so.
#include "host/rail/ordering.hpp"

#include <gtest/gtest.h>

#include "tests/support/made_record.hpp"

namespace scree::test {
namespace {

using namespace detail;

class OrderingTest : public testing::Test, Route {
 protected:
  static constexpr u64 kFirst = ~u64{0} - 4;

  /// The value tells the signals apart.
  void signal(u64 flag, u64 value, std::vector<u32> pes = {1}) {
    ordering.hold_signals(
        MadeRecord(Head(Opcode::signal, Scalar::uint64, 8, kMaxArrays), std::move(pes), flag, value));
  }
  void pass_fence() {
    EXPECT_TRUE(std::exchange(fence_up, false));
    ordering.step();
  }
  u64 quiet() const { return widened(quiet_counter, kFirst) - kFirst; }

  std::vector<u64> sent;  // These are the values of the signals that have left.
  u32 credits = 100;      // So many more may leave.
  bool fence_up = false;
  u32 quiet_counter = 0;
  Ordering ordering{*this, quiet_counter, 2, kFirst};

 private:
  u32 take(const Record& record, u32 first) override {
    for (; first < record.head().count() && credits != 0; ++first, --credits)
      sent.push_back(record.word(first, 0));
    return first;
  }
  void flush(u32 /*pe*/) override {}
  void flush_all(bool /*urgent*/) override {}
  void request_acks() override {}
  void raise_fence() override { EXPECT_FALSE(std::exchange(fence_up, true)) << "one fence at a time"; }
  bool fence_passed() override { return !fence_up; }
  bool step(Clock::time_point /*now*/, bool /*finishing*/) override { return false; }
  bool empty() const override { return true; }
};

TEST_F(OrderingTest, TheCounterFollowsTheRingUntilAQuietWaitsAndThenUntilItsFenceIsPassed) {
  ordering.ring_read_to(kFirst + 3);
  EXPECT_FALSE(ordering.step());
  EXPECT_EQ(quiet(), 3U);

  ordering.add_quiet(kFirst + 10);
  ordering.step();
  ordering.ring_read_to(kFirst + 20);
  EXPECT_FALSE(ordering.step());
  EXPECT_EQ(quiet(), 3U);
  pass_fence();
  EXPECT_EQ(quiet(), 10U);
  EXPECT_TRUE(ordering.idle());
}

TEST_F(OrderingTest, AFenceServesAllQuietsBeforeItAndNoneAfter) {
  ordering.add_quiet(kFirst + 1), ordering.add_quiet(kFirst + 2);
  ordering.step();
  ordering.add_quiet(kFirst + 3);
  pass_fence();
  EXPECT_EQ(quiet(), 2U);
  pass_fence();
  EXPECT_EQ(quiet(), 3U);
}

TEST_F(OrderingTest, ASignalLeavesAfterAFenceThatWentUpBehindIt) {
  signal(0, 1);
  ordering.step();
  signal(1, 2);
  EXPECT_TRUE(sent.empty());
  pass_fence();
  EXPECT_EQ(sent, std::vector<u64>{1});
  pass_fence();
  EXPECT_EQ(sent, (std::vector<u64>{1, 2}));
  EXPECT_TRUE(ordering.idle());
}

TEST_F(OrderingTest, SignalsToOneFlagAreAFenceApartAndOthersAreNot) {
  signal(0, 1), signal(5, 2), signal(0, 3);
  ordering.step();
  pass_fence();
  EXPECT_EQ(sent, (std::vector<u64>{1, 2}));
  pass_fence();
  EXPECT_EQ(sent, (std::vector<u64>{1, 2, 3}));
}

TEST_F(OrderingTest, AQuietWaitsUntilTheSignalsBeforeItAreApplied) {
  signal(0, 7, {0, 1});
  ordering.add_quiet(kFirst + 9);
  credits = 1;
  ordering.step();
  pass_fence();
  EXPECT_FALSE(fence_up) << "a fence would not cover the signal that has no credit yet";
  credits = 1;
  ordering.step();
  EXPECT_EQ(sent, (std::vector<u64>{7, 7}));
  EXPECT_EQ(quiet(), 0U);
  pass_fence();
  EXPECT_EQ(quiet(), 9U);
}

TEST_F(OrderingTest, AQuietHoldsTheRingUntilEveryGetHasReturnedAndASignalDoesNot) {
  ordering.gets_sent(2);
  signal(0, 1);
  ordering.step();
  EXPECT_FALSE(ordering.holds_ring_for_gets());
  ordering.add_quiet(kFirst + 9);
  pass_fence();
  pass_fence();
  ordering.gets_returned(1);
  ordering.step();
  EXPECT_TRUE(ordering.holds_ring_for_gets());
  EXPECT_EQ(quiet(), 0U);
  ordering.gets_returned(1);
  ordering.step();
  EXPECT_FALSE(ordering.holds_ring_for_gets());
  EXPECT_EQ(quiet(), 9U);
}

TEST_F(OrderingTest, TheWindowOfGetsReopensOnlyWhenItIsHalfEmpty) {
  ordering.gets_sent(65535);
  EXPECT_FALSE(ordering.holds_ring_for_gets());
  ordering.gets_sent(1);
  EXPECT_TRUE(ordering.holds_ring_for_gets());
  ordering.gets_returned(32768);
  EXPECT_TRUE(ordering.holds_ring_for_gets());
  ordering.gets_returned(1);
  EXPECT_FALSE(ordering.holds_ring_for_gets());
}

}  // namespace
}  // namespace scree::test
