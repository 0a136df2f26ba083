// The flush policy, with each of the two packers, over a transport that only keeps what it is given.
#include <gtest/gtest.h>

#include "host/send/first_hop_packer.hpp"
#include "host/send/run_packer.hpp"
#include "tests/support/made_record.hpp"
#include "tests/support/recording_transport.hpp"

namespace scree::test {
namespace {

using namespace detail;
using namespace std::chrono_literals;

/// This is PE 0 of nine. On either hop, its messages for PEs 1 and 2 go to those PEs, as destinations 1
/// and 2.
class OutboxTest : public testing::TestWithParam<Hop> {
 protected:
  OutboxTest() {
    if (GetParam() == Hop::first) first_hop.emplace(outbox, routes, totals);
    if (GetParam() == Hop::last) runs.emplace(outbox, RunPacker::Sender{0, totals});
  }

  /// Returns how many of the messages were taken.
  u32 add(u32 pe, u32 count, bool urgent = false) {
    const Head kind(Opcode::add, Scalar::uint64, 8, kMaxArrays);
    return outbox.take(MadeRecord(kind.with(Head::kUrgent, urgent), std::vector<u32>(count, pe)), 0);
  }
  u64 flushes(FlushReason reason) const { return totals.flushes[static_cast<int>(reason)].get(); }
  void give_credits(u32 pe, u64 below) {
    transport.receiver->control_arrived(bytes_of(
        ControlHeader{.hop = GetParam(), .type = ControlType::credit, .source = pe, .value = below}));
  }

  const Routes routes{0, Nodes(9), GetParam() == Hop::first};
  EngineOptions options{.buffer_bytes = 4096, .flush_timeout = 1h};
  std::vector<u64> memory = std::vector<u64>(BufferPool::memory_needed(routes, 4096) / 8);
  RecordingTransport transport;
  RailTotals totals{9};
  EpochGate epochs{0};
  FailureLatch latch{0, epochs};
  ControlLink control{routes, &transport, totals.control_bytes};
  Channels channels{control, &transport, reinterpret_cast<u8*>(memory.data()), options, totals, latch};
  Outbox outbox{channels, GetParam(), options, totals, [] { return Label{.epoch = 42}; }};
  std::optional<RunPacker> runs;
  std::optional<FirstHopPacker> first_hop;
};

INSTANTIATE_TEST_SUITE_P(, OutboxTest, testing::Values(Hop::first, Hop::last),
                         [](const auto& hop) { return hop.param == Hop::first ? "FirstHop" : "LastHop"; });

TEST_P(OutboxTest, ABufferWaitsForItsTimeoutAndNoLonger) {
  const Clock::time_point before = Clock::now();
  add(1, 3);
  EXPECT_FALSE(outbox.send_due(before + 1h - 1ns));
  EXPECT_TRUE(outbox.send_due(Clock::now() + 1h));
  EXPECT_EQ(flushes(FlushReason::timeout), 1U);
  EXPECT_EQ(read_as<BatchHeader>(transport.batches.at(0).bytes).label.epoch, 42U);
  EXPECT_EQ(totals.remote_messages.get(), 3U);
  EXPECT_TRUE(outbox.empty());
}

TEST_P(OutboxTest, OnlyTheBufferOfAnUrgentMessageLeavesEarly) {
  add(1, 1);
  add(2, 1, true);
  outbox.send_due(Clock::now());
  ASSERT_EQ(transport.batches.size(), 1U);
  EXPECT_EQ(transport.batches[0].to, 2U);
  EXPECT_EQ(flushes(FlushReason::waiter), 1U);
}

TEST_P(OutboxTest, AFlushForAWaiterCountsAsThatEvenIfTheEpochFinishes) {
  add(1, 1), add(2, 1);
  outbox.flush(1, FlushReason::waiter, false);
  outbox.flush_all(FlushReason::finish, false);
  outbox.send_due(Clock::now());
  EXPECT_EQ(flushes(FlushReason::waiter), 1U);
  EXPECT_EQ(flushes(FlushReason::finish), 1U);
}

TEST_P(OutboxTest, FullBuffersLeaveUntilTheCreditsRunOutAndHoldUpNoOtherDestination) {
  u64 taken = 0;
  for (int k = 0; k < 100; ++k) taken += add(1, 100);
  EXPECT_EQ(flushes(FlushReason::full), credits_for(9));
  for (const auto& batch : transport.batches) EXPECT_GT(batch.bytes.size(), 3500U);
  EXPECT_EQ(add(2, 100), 100U);

  outbox.flush_all(FlushReason::finish, false);
  outbox.send_due(Clock::now());
  EXPECT_TRUE(outbox.holds(1) && !outbox.holds(2));
  give_credits(1, 1);
  EXPECT_TRUE(outbox.send_due(Clock::now())) << "the flush is not forgotten";
  EXPECT_EQ(totals.messages.get(), taken + 100);
}

TEST_P(OutboxTest, TheProgramsPolicySeesWhatTheBatchWillHold) {
  u32 seen_bytes = 0;
  options.flush_policy = [&](u32 pe, u32 bytes, u32 messages, Clock::duration /*age*/) {
    seen_bytes = bytes;
    return pe == 2 && messages == 10;
  };
  add(2, 4);
  EXPECT_FALSE(outbox.send_due(Clock::now()));
  add(2, 6);
  EXPECT_TRUE(outbox.send_due(Clock::now()));
  EXPECT_EQ(transport.batches.at(0).bytes.size(), seen_bytes);
  EXPECT_EQ(flushes(FlushReason::policy), 1U);
}

TEST_P(OutboxTest, WithoutAggregationEachMessageTakesABatchAndACredit) {
  options.aggregation = false;
  EXPECT_EQ(add(1, 50), credits_for(9));
  EXPECT_EQ(transport.batches.size(), credits_for(9));
  EXPECT_TRUE(outbox.empty());
}

}  // namespace
}  // namespace scree::test
