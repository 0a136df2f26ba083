// The control link and its three users. There is no rail, no thread and no clock: the test carries each
// message.
#include <gtest/gtest.h>

#include <sstream>

#include "host/control/failure_detector.hpp"
#include "host/control/mailbox.hpp"
#include "host/control/stall_reporter.hpp"
#include "tests/support/recording_transport.hpp"

namespace scree::test {
namespace {

using namespace detail;
using namespace std::chrono_literals;

constexpr Clock::duration kTimeout = 8s, kTick = 100ms;

struct ControlPe {
  explicit ControlPe(Routes given) : routes(std::move(given)) {}

  const Routes routes;
  RecordingTransport transport;
  Total bytes;
  SharedState state{routes.pe(), 0};
  ControlLink link{routes, &transport, bytes};
  FailureDetector detector{link, state, kTimeout};
  std::ostringstream warnings;
  StallReporter reporter{link, kTimeout, warnings};
  StallReporter::Sample sample;
  Mailbox mailbox{link};
  bool frozen = false;

  std::string failure() const { return state.latch.failed() ? state.latch.failure().message : ""; }
};

class ControlTest : public testing::Test {
 protected:
  void start(u32 n_pes, bool two_hop = false) {
    for (u32 pe = 0; pe < n_pes; ++pe) pes.emplace_back(Routes(pe, Nodes(n_pes), two_hop));
  }

  void deliver() {
    for (ControlPe& from : pes) {
      if (from.frozen) continue;
      from.link.relay();
      for (const auto& [to, bytes] : std::exchange(from.transport.control, {})) {
        if (!pes[to].frozen) pes[to].link.receive(bytes);
      }
    }
  }

  /// Calls `tick(pe)` on each PE that is not frozen, until so much time has passed.
  template <class Tick>
  void pass(Clock::duration time, Tick tick) {
    for (; time > 0s; time -= kTick) {
      for (ControlPe& pe : pes) {
        if (!pe.frozen) tick(pe);
      }
      deliver();
    }
  }

  std::deque<ControlPe> pes;
};

using ControlLinkTest = ControlTest;

TEST_F(ControlLinkTest, ARefusedNoticeLeavesLaterAndOnceWithItsNewestValue) {
  start(2);
  std::vector<u64> values;
  pes[1].link.subscribe(ControlType::credit, [&](const ControlHeader& header, ByteView /*body*/) {
    values.push_back(header.value);
  });
  ControlLink::Notice credit(1, Hop::last, ControlType::credit);
  for (const u64 value : {3, 4, 5}) {
    pes[0].transport.refuses_control = value != 5;
    pes[0].link.post(credit, value);
    pes[0].link.send_notices();
  }
  pes[0].link.send_notices();
  deliver();
  EXPECT_EQ(values, std::vector<u64>{5});
}

TEST_F(ControlLinkTest, KnowsWhichNeighboursHaveNotGreeted) {
  start(3);
  pes[2].link.send_notices();
  deliver();
  EXPECT_EQ(pes[0].link.unheard(), std::set<u32>{1});
}

TEST_F(ControlLinkTest, RefusesATypeThatNobodyOwns) {
  start(2);
  EXPECT_THROW(
      pes[0].link.receive(bytes_of(ControlHeader{.type = static_cast<ControlType>(99), .source = 1})), Error);
}

using MailboxTest = ControlTest;

TEST_F(MailboxTest, ALongMessageReachesAPeThatIsNoNeighbourWholeFromFragmentsInAnyOrder) {
  start(9, true);
  ASSERT_FALSE(pes[0].routes.is_neighbour(4));
  Bytes data(3 * kMaxControlBytes);
  for (std::size_t k = 0; k < data.size(); ++k) data[k] = static_cast<u8>(k % 251);
  pes[0].mailbox.send({4, 2, 7, {}, data});
  pes[0].mailbox.step();
  ASSERT_EQ(pes[0].transport.control.size(), 4U);
  std::reverse(pes[0].transport.control.begin(), pes[0].transport.control.end());
  deliver();
  EXPECT_FALSE(pes[4].mailbox.take(0, 7, 1)) << "that is another step";
  EXPECT_EQ(pes[4].mailbox.take(0, 7, 2).value().data, data);
}

class FailureDetectorTest : public ControlTest {
 protected:
  void watch(Clock::duration time) {
    pass(time, [](ControlPe& pe) {
      pe.detector.announce();
      pe.detector.watch(kTick);
    });
  }
};

TEST_F(FailureDetectorTest, HeartbeatsKeepAnIdleJobAlive) {
  start(3);
  watch(5 * kTimeout);
  for (const ControlPe& pe : pes) EXPECT_EQ(pe.failure(), "");
}

TEST_F(FailureDetectorTest, ASilentPeIsLostAfterTheTimeoutAndNoSooner) {
  start(3);
  pes[2].frozen = true;
  watch(kTimeout);
  EXPECT_EQ(pes[0].failure(), "");
  watch(3 * kTick);
  EXPECT_EQ(pes[0].failure(),
            "scree: PE 2 is lost: nothing was heard from it for 8 s (SCREE_TIMEOUT) (noticed by PE 0)");
  EXPECT_EQ(pes[1].state.latch.failure().lost, 2U);
  EXPECT_TRUE(pes[0].detector.idle()) << "it does not wait for the lost PE to answer";
}

TEST_F(FailureDetectorTest, APeThatHearsNobodyWaitsLongerAndSuspectsItself) {
  start(3);
  pes[1].frozen = pes[2].frozen = true;
  watch(kTimeout + 1s);
  EXPECT_EQ(pes[0].failure(), "");
  watch(1s);
  EXPECT_NE(pes[0].failure().find("PE 0 may be cut off"), std::string::npos);
}

TEST_F(FailureDetectorTest, AFailureReachesPesThatAreNoNeighboursWithItsPosition) {
  start(9, true);
  pes[0].state.epochs.end_collective();
  pes[0].state.latch.fail("a cause");
  EXPECT_TRUE(pes[0].detector.owes_news());
  watch(4 * kTick);
  for (const ControlPe& pe : pes) {
    EXPECT_EQ(pe.failure(), "scree: PE 0: a cause");
    EXPECT_EQ(pe.state.latch.failure().position, 1U);
    EXPECT_TRUE(pe.detector.idle());
  }
}

TEST_F(FailureDetectorTest, OnlyAPesNeighboursReportItsEnd) {
  start(9, true);
  pes[0].detector.lose(4, "it was killed");
  EXPECT_EQ(pes[0].failure(), "");
  pes[3].detector.lose(4, "it was killed");
  EXPECT_EQ(pes[3].failure(), "scree: PE 4 is lost: it was killed (noticed by PE 3)");
}

TEST_F(FailureDetectorTest, AnExpectedDepartureIsNotAnnouncedAndLetsTheLastCollectiveEnd) {
  start(3);
  pes[0].detector.expect_departures();
  pes[0].detector.lose(2, "it has exited");
  watch(1s);
  EXPECT_EQ(pes[0].state.latch.failure().position, 1U);
  EXPECT_EQ(pes[1].failure(), "");
}

TEST_F(FailureDetectorTest, AHeartbeatExposesAPeInAnotherCall) {
  start(2);
  const CurrentActivity::Scope one(pes[0].state.activity,
                                   {Activity::Doing::collective, 0, {Call::Kind::barrier}});
  const CurrentActivity::Scope other(pes[1].state.activity,
                                     {Activity::Doing::collective, 0, {Call::Kind::stop}});
  watch(kTick);
  EXPECT_NE(pes[0].failure().find("PE 0 is in barrier(), but PE 1 is in the Runtime's destructor"),
            std::string::npos);
}

TEST_F(FailureDetectorTest, AHeartbeatExposesAPeThatHasSkippedAnEpochButNotOneThatIsBehind) {
  start(2);
  pes[0].state.epochs.end_collective();
  pes[0].state.epochs.open(0, {});
  for (const u64 position : {0, 1}) {
    EXPECT_EQ(pes[0].failure(), "");
    const CurrentActivity::Scope barrier(pes[1].state.activity, {Activity::Doing::collective, position});
    watch(2s);
  }
  EXPECT_NE(pes[0].failure().find("PE 0 has opened an epoch"), std::string::npos);
}

class StallReporterTest : public ControlTest {
 protected:
  StallReporterTest() {
    start(4);
    for (ControlPe& pe : pes) pe.sample.activity = {Activity::Doing::collective};
  }
  /// Returns what PE 0 prints in that time. PE `busy` makes progress meanwhile.
  std::string watch(Clock::duration time, int busy = -1) {
    pes[0].warnings.str("");
    pass(time, [&](ControlPe& pe) {
      pe.sample.progress += static_cast<int>(pe.routes.pe()) == busy ? 1 : 0;
      pe.reporter.watch(pe.sample, kTick);
    });
    return pes[0].warnings.str();
  }
};

TEST_F(StallReporterTest, GroupsThePesByWhatTheyWaitFor) {
  pes[2].sample = {0, kWaitUntil, {Activity::Doing::loop}};
  EXPECT_EQ(watch(kTimeout), "");
  EXPECT_EQ(watch(1s),
            "scree: warning: every PE is alive, but nothing has moved for 8.1 s\n"
            "  PEs 0-1, 3: in barrier(), waiting for other PEs\n"
            "  PE 2: in for_each(); a thread is in wait_until()\n");
}

TEST_F(StallReporterTest, WarnsOnceForEachStall) {
  EXPECT_NE(watch(2 * kTimeout), "");
  EXPECT_EQ(watch(4 * kTimeout), "");
  watch(kTick, 1);
  EXPECT_NE(watch(3 * kTimeout), "");
}

TEST_F(StallReporterTest, SaysNothingWhileAnyPeMakesProgress) { EXPECT_EQ(watch(4 * kTimeout, 3), ""); }

TEST_F(StallReporterTest, SaysNothingOfPesThatAreAllInTheProgramsOwnCode) {
  for (ControlPe& pe : pes) pe.sample.activity = {};
  EXPECT_EQ(watch(4 * kTimeout), "");
}

}  // namespace
}  // namespace scree::test
