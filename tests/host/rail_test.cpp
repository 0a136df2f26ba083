// The faults that this protocol is prone to, each staged step by step.
#include <gtest/gtest.h>

#include <scree/detail/apply.hpp>

#include "host/base/bytes.hpp"
#include "tests/support/rail_fixture.hpp"

namespace scree::test {
namespace {

const Head kAdd = FixturePe::kind(Opcode::add), kSend = FixturePe::kind(Opcode::send),
           kQuiet = FixturePe::kind(Opcode::quiet);
const Head kGet = FixturePe::kind(Opcode::get_into), kGetResult = FixturePe::kind(Opcode::get_result),
           kSignal = FixturePe::kind(Opcode::signal);

/// Writes records of 100 messages until the ring stays full, or `most` messages. Returns how many it wrote.
u64 flood(
    RailFixture& rails, u32 from, Ring ring, Head kind, u32 to, u64 most,
    const std::function<void()>& meanwhile = [] {}) {
  u64 written = 0;
  for (; written < most && rails[from].write(ring, kind, to, 100); written += 100) {
    rails.settle();
    meanwhile();
  }
  return written;
}

void hold_batch(RailFixture& rails, u32 from, u64 number) {
  rails.network.holds = [=](const MemoryNetwork::Packet& packet) {
    return packet.is_batch && packet.from == from &&
           read_as<BatchHeader>(packet.bytes).sequence == FixturePe::kStart + number;
  };
}

void apply_at(RailFixture& rails, u32 pe) {
  rails.settle();
  rails[pe].mark_done();
  rails.settle();
}

TEST(Rail, ABatchCountsAsAppliedOnlyAfterTheMessagesThatItCaused) {
  RailFixture rails(2);
  rails[0].write(Ring::send, kSend, 1);
  rails.settle();
  rails[1].mark_done(2);  // "done" has overtaken the reply
  rails.settle();
  EXPECT_EQ(rails[1].applied(), 0U);
  rails[1].write(Ring::handler, kSend, 0);
  rails.settle();
  EXPECT_EQ(rails[1].applied(), 1U);
  EXPECT_EQ(rails[1].sent(), 1U);
}

TEST(Rail, SpillPausesTheSendRingsOfTheWholeJobButNoHandlerRing) {
  RailFixture rails(3, 2);
  EXPECT_EQ(flood(rails, 1, Ring::handler, kSend, 2, 50'000), 50'000U);
  EXPECT_LT(flood(rails, 0, Ring::send, kAdd, 0, 10'000, [&] { rails[0].mark_done(); }), 1000U);
  EXPECT_EQ(rails[0].sent(), 0U);

  rails[2].open_epoch();
  for (int k = 0; k < 100; ++k) apply_at(rails, 2);
  EXPECT_EQ(rails[2].applied(), 50'000U);
  EXPECT_GT(rails[0].sent(), 0U) << "the brake is off again";
}

TEST(Rail, ASteadySpillLetsTheSendRingsThroughAndStaysBounded) {
  for (const bool two_hop : {false, true}) {
    RailFixture rails(Nodes(4), two_hop, 0, 3);
    flood(rails, 1, Ring::handler, kSend, 3, 50'000);
    const u64 spilled = rails[1].rail.totals().peak_spill_bytes.get();
    for (const u32 pe : {0, 1}) rails[pe].write(Ring::send, kAdd, 2);
    rails[3].open_epoch();
    // Each message that PE 3 applies is replaced at PE 1, as by a handler.
    for (u64 replaced = 0; replaced < 300'000; replaced += 100) {
      while (rails[3].applied() < replaced + 100) apply_at(rails, 3);
      while (!rails[1].write(Ring::handler, kSend, 3, 100)) rails.settle();
      rails[2].mark_done();
    }
    EXPECT_EQ(rails[2].applied(), 2U);
    EXPECT_LE(rails[1].rail.totals().peak_spill_bytes.get(), spilled + spilled / 4);
  }
}

TEST(Rail, SpillPastItsLimitThrowsInsteadOfBlocking) {
  RailFixture rails(2, 1, 100'000);
  EXPECT_THROW(flood(rails, 0, Ring::handler, kSend, 1, 50'000), Error);
}

TEST(Rail, OutstandingGetsAreKeptWithinAWindow) {
  RailFixture rails(2);
  // The requests are taken, but never answered.
  EXPECT_LT(flood(rails, 0, Ring::send, kGet, 1, 100'000, [&] { rails[1].mark_done(); }), 70'000U);
}

TEST(Rail, QuietWaitsForAnEarlierBatchThatLaterOnesOvertook) {
  RailFixture rails(2);
  hold_batch(rails, 0, 0);
  rails[0].write(Ring::send, kAdd, 1);
  rails.settle();
  rails[0].write(Ring::send, kQuiet, 0);
  const u64 marker_end = rails[0].writers[0].tail();
  rails.settle();
  flood(rails, 0, Ring::send, kAdd, 1, 1000, [&] { apply_at(rails, 1); });
  EXPECT_EQ(rails[1].applied(), 1000U);
  EXPECT_FALSE(rails[0].is_quiet(marker_end));

  rails.network.holds = nullptr;
  apply_at(rails, 1);
  EXPECT_TRUE(rails[0].is_quiet(marker_end));
}

TEST(Rail, QuietWaitsForTheValuesOfGetsAndNotJustTheirRequests) {
  RailFixture rails(2);
  rails[0].write(Ring::send, kGet, 1);
  rails[0].write(Ring::send, kQuiet, 0);
  rails.settle();
  hold_batch(rails, 1, 0);
  rails[1].write(Ring::handler, kGetResult, 0);
  apply_at(rails, 1);
  EXPECT_FALSE(rails[0].is_quiet());

  rails.network.holds = nullptr;
  apply_at(rails, 0);
  EXPECT_TRUE(rails[0].is_quiet());
}

TEST(Rail, ASignalLeavesOnlyAfterItsDataIsAppliedAtAnotherPe) {
  RailFixture rails(3);
  rails[0].write(Ring::send, kAdd, 1);
  rails[0].write(Ring::send, kSignal, 2);
  rails.settle();
  EXPECT_TRUE(rails[2].waiting().empty());
  apply_at(rails, 1);
  EXPECT_EQ(rails[2].waiting().size(), 1U);
}

TEST(Rail, ASecondSignalToAFlagWaitsForTheFirst) {
  RailFixture rails(2);
  rails[0].write(Ring::send, kSignal, 1);
  rails[0].write(Ring::send, kSignal, 1);
  for (const u64 applied : {1, 2}) {
    apply_at(rails, 1);
    EXPECT_EQ(rails[1].applied(), applied);
  }
}

TEST(Rail, TheBrakeDoesNotStrandGetsThatAlreadyCountAsOutstanding) {
  RailFixture rails(2, 1);
  flood(rails, 0, Ring::send, kGet, 1, 100'000);  // which leaves a record counted and half sorted
  flood(rails, 0, Ring::handler, kSignal, 0, 50'000);
  ASSERT_TRUE((rails[0].rail.status().waits.get() & kBrake) != 0);

  const u64 gets = rails[0].sent() - 50'000;
  rails[1].open_epoch();
  for (int k = 0; k < 4; ++k) apply_at(rails, 1);
  EXPECT_EQ(rails[1].applied(), gets);
}

TEST(Rail, EarlyBatchesFromEveryPeAreHeldWithoutStarvingControlTraffic) {
  RailFixture rails(3, 2);
  const u64 written =
      flood(rails, 0, Ring::send, kAdd, 2, 100'000) + flood(rails, 1, Ring::send, kAdd, 2, 100'000);
  EXPECT_LT(written, 20'000U) << "credits bound what is held";
  EXPECT_EQ(rails[0].rail.totals().batches.get(), credits_for(3));
  EXPECT_EQ(rails[1].rail.totals().batches.get(), credits_for(3));
  EXPECT_TRUE(rails[2].waiting().empty());

  int fragments = 0;
  rails[2].rail.control().subscribe(ControlType::fragment, [&](auto&&... /*message*/) { ++fragments; });
  EXPECT_TRUE(rails[0].rail.control().send(2, ControlType::fragment, 0));
  rails.settle();
  EXPECT_EQ(fragments, 1);
  EXPECT_FALSE(rails[2].state.latch.failed());

  rails[2].open_epoch();
  for (int k = 0; k < 4; ++k) apply_at(rails, 2);
  EXPECT_EQ(rails[2].applied(), written);
}

TEST(Rail, HandlersMessagesLeaveWhileTheSendRingIsBlocked) {
  RailFixture rails(3, 2);
  EXPECT_LT(flood(rails, 0, Ring::send, kAdd, 2, 100'000), 100'000U);
  rails[0].write(Ring::handler, kSend, 1);
  apply_at(rails, 1);
  EXPECT_EQ(rails[1].applied(), 1U);
}

TEST(Rail, TheLogCountsTimeWithoutCreditsAndTimeWithAFullRing) {
  RailFixture rails(2, 1);
  const RailLog& log = *rails[0].rail.log();
  flood(rails, 0, Ring::send, kAdd, 1, 500);
  EXPECT_EQ(log.credit_nanoseconds() + log.ring_nanoseconds(), 0U);
  flood(rails, 0, Ring::send, kAdd, 1, 100'000);
  const u64 credit = log.credit_nanoseconds(), ring = log.ring_nanoseconds();
  rails[0].rail.step(Clock::now() + std::chrono::seconds(5));
  EXPECT_NEAR(log.credit_nanoseconds() - credit, 5e9, 1e9);
  EXPECT_NEAR(log.ring_nanoseconds() - ring, 5e9, 1e9);
}

TEST(Rail, OffsetsBeyond32BitsArriveWhole) {
  RailFixture rails(2);
  const u64 far = (u64{1} << 33) + 5;
  rails[0].write(Ring::send, FixturePe::kind(Opcode::add, true), 1, 3, far);
  rails.settle();
  const Chunk chunk = rails[1].waiting().at(0);
  const RunReader run(chunk);
  EXPECT_EQ(run.offset(2), far + 2);
  EXPECT_EQ(run.word(2, 0), ~u64{0});
}

}  // namespace
}  // namespace scree::test
