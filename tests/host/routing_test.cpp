// Two-hop routing: the grid, the faults that it is prone to, and a job of 1,024 PEs.
#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include <scree/config.hpp>
#include <scree/detail/apply.hpp>

#include "host/base/bytes.hpp"
#include "tests/support/layouts.hpp"
#include "tests/support/rail_fixture.hpp"

namespace scree::test {
namespace {

bool has(const std::vector<u32>& pes, u32 pe) { return std::count(pes.begin(), pes.end(), pe) == 1; }

TEST(Routes, ReachEveryPeInTwoHopsForAnyNumberOfPesOnAnyNodes) {
  for (u32 n_pes = 1; n_pes <= 60; ++n_pes) {
    for (const u32 n_nodes : {1U, 2U, 5U, n_pes}) {
      const Nodes nodes(scattered_nodes(n_pes, n_nodes));
      std::vector<Routes> all;
      for (u32 pe = 0; pe < n_pes; ++pe) all.emplace_back(pe, nodes, true);
      for (const Routes& from : all) {
        for (u32 to = 0; to < n_pes; ++to) {
          const u32 forwarder = from.row().at(from.way_to(to).forwarder);
          ASSERT_EQ(all[forwarder].targets().at(from.way_to(to).target), to);
          ASSERT_TRUE(has(all[forwarder].row(), from.pe()) && has(all[to].sources(), forwarder));
          ASSERT_EQ(from.is_neighbour(to), all[to].is_neighbour(from.pe()));
        }
      }
    }
  }
}

TEST(Routes, NeighboursGrowWithTheSquareRootEvenOnLopsidedNodes) {
  const std::vector<std::vector<unsigned>> shapes = {{1000},
                                                     {999, 1},
                                                     {1, 999},
                                                     {1, 60, 1, 60, 1, 877},
                                                     std::vector<unsigned>(125, 8),
                                                     std::vector<unsigned>(997, 1),
                                                     std::vector<unsigned>(12'500, 8)};
  for (const auto& sizes : shapes) {
    const Nodes nodes(blocked_nodes(sizes));
    for (u32 pe = 0; pe < nodes.n_pes(); pe += nodes.n_pes() / 40 + 1) {
      const Routes routes(nodes.n_pes() - 1 - pe, nodes, true);
      EXPECT_LE(routes.neighbours().size(), 4.5 * std::sqrt(nodes.n_pes()));
      EXPECT_LE(BufferPool::buffers_needed(routes), 20 * std::sqrt(nodes.n_pes()));
    }
  }
}

TEST(Routes, ANodeSendsToAPeThroughOneOfItsOwn) {
  const std::vector<std::string> names = blocked_nodes({5, 3, 4, 4});
  const Nodes nodes(names);
  for (u32 to = 0; to < 16; ++to) {
    std::set<u32> forwarders;
    for (u32 from = 0; from < 16; ++from) {
      const Routes routes(from, nodes, true);
      const u32 forwarder = routes.row()[routes.way_to(to).forwarder];
      EXPECT_EQ(names[forwarder], names[from]);
      forwarders.insert(forwarder);
    }
    EXPECT_EQ(forwarders.size(), 4U);
  }
}

/// Rows {0, 1, 2}, {3, 4, 5} and {6, 7, 8}. PE 1 forwards what its row sends to PEs 4 and 7.
class Grid : public testing::Test {
 protected:
  /// PE `closed` has not opened the epoch.
  explicit Grid(int closed = -1) : rails(Nodes(9), true, 0, closed) {}

  void apply_at(u32 pe) {
    rails.settle();
    rails[pe].mark_done();
    rails.settle();
  }
  void hold(Hop hop, u32 from, u64 sequence) {
    rails.network.holds = [=](const MemoryNetwork::Packet& packet) {
      if (!packet.is_batch || packet.from != from) return false;
      const auto header = read_as<BatchHeader>(packet.bytes);
      return header.hop == hop && header.sequence == sequence;
    };
  }

  const Head add = FixturePe::kind(Opcode::add), send = FixturePe::kind(Opcode::send),
             quiet = FixturePe::kind(Opcode::quiet);
  RailFixture rails;
};

template <int kClosed>
class GridWithout : public Grid {
 protected:
  GridWithout() : Grid(kClosed) {}
};
using LateForwarder = GridWithout<1>;
using LateTarget = GridWithout<4>;

TEST_F(Grid, ARowSharesABatchAndEachMessageKeepsItsSource) {
  for (const u32 from : {0, 2}) {
    rails[from].write(Ring::send, add, 4, 3);
    rails[from].write(Ring::send, send, 4);
    rails[from].rail.step(Clock::now());
  }
  apply_at(1);
  std::multiset<std::pair<u32, u32>> handled;  // source and count
  for (const Chunk& chunk : rails[4].waiting()) {
    const Head head(chunk.head);
    handled.emplace(head.opcode() == Opcode::send ? chunk.source : 99, head.count());
  }
  EXPECT_EQ(handled, (std::multiset<std::pair<u32, u32>>{{0, 1}, {2, 1}, {99, 6}}));
  EXPECT_EQ(rails[1].rail.totals().batches.get(), 1U);
}

TEST_F(LateForwarder, ForwardsBeforeItHasOpenedTheEpoch) {
  rails[0].write(Ring::send, add, 4);
  apply_at(4);
  EXPECT_EQ(rails[4].applied(), 1U);
}

TEST_F(Grid, QuietWaitsForTheDestinationAndNotJustTheForwarder) {
  rails[0].write(Ring::send, add, 4);
  rails[0].write(Ring::send, quiet, 0);
  rails.settle();
  EXPECT_EQ(rails[4].waiting().size(), 1U);
  EXPECT_FALSE(rails[0].is_quiet());
  apply_at(4);
  EXPECT_TRUE(rails[0].is_quiet());
}

TEST_F(Grid, QuietWaitsForABatchThatWasOvertakenOnEitherHop) {
  for (const auto& [hop, sender] : {std::pair(Hop::first, 0), std::pair(Hop::last, 1)}) {
    const Channels& channels = rails[sender].rail.channels();
    hold(hop, sender, channels.next_sequence(channels.first_of(hop) + 1));
    for (int k = 0; k < 2; ++k) {
      rails[0].write(Ring::send, add, 4);
      rails.settle();
    }
    rails[0].write(Ring::send, quiet, 0);
    apply_at(4);
    EXPECT_FALSE(rails[0].is_quiet());
    rails.network.holds = nullptr;
    apply_at(4);
    EXPECT_TRUE(rails[0].is_quiet());
  }
}

TEST_F(Grid, ASignalWaitsForDataThatTakesAnotherForwarder) {
  rails[0].write(Ring::send, add, 4);
  rails[0].write(Ring::send, FixturePe::kind(Opcode::signal), 8);
  rails.settle();
  EXPECT_TRUE(rails[8].waiting().empty());
  apply_at(4);
  EXPECT_EQ(rails[8].waiting().size(), 1U);
}

TEST_F(LateTarget, ASenderThatIsStuckAtAForwarderHoldsUpNoOther) {
  int records = 0;
  for (; records < 1000 && rails[0].write(Ring::send, add, 4, 100); ++records) rails.settle();
  EXPECT_LT(records, 100) << "credits bound what is held";
  rails[2].write(Ring::send, add, 7);
  rails[2].write(Ring::send, quiet, 0);
  apply_at(7);
  EXPECT_EQ(rails[7].applied(), 1U);
  EXPECT_TRUE(rails[2].is_quiet());
}

TEST_F(LateTarget, TheBrakeReachesPesThatAreNoNeighbours) {
  const auto expect_braked = [&](bool on) {
    for (u32 pe = 0; pe < 9; ++pe) EXPECT_EQ((rails[pe].rail.status().waits.get() & kBrake) != 0, on) << pe;
  };
  for (int records = 0; records < 500; ++records) {
    ASSERT_TRUE(rails[0].write(Ring::handler, send, 4, 100));
    rails.settle();
  }
  expect_braked(true);
  rails[4].open_epoch();
  for (int k = 0; k < 100; ++k) apply_at(4);
  expect_braked(false);
}

/// Plays the kernels of a job in which every PE sends to every PE, and notes what arrives.
class AllToAll {
 public:
  explicit AllToAll(u32 n_pes) : n_pes_(n_pes), sent_(n_pes), seen_(std::size_t{n_pes} * n_pes) {}

  /// The offset of an add is its sender, and the message for a handler is too.
  void serve(FixturePe& pe) {
    u32& sent = sent_[pe.routes.pe()];
    for (std::vector<u32> to; sent < n_pes_; sent += to.size(), to.clear()) {
      while (to.size() < 100 && sent + to.size() < n_pes_)
        to.push_back((pe.routes.pe() + sent + to.size()) % n_pes_);
      if (!pe.write_to_each(FixturePe::kind(sent % 300 == 0 ? Opcode::send : Opcode::add), to,
                            pe.routes.pe()))
        break;
    }
    if (sent == n_pes_) pe.state.epochs.seal();

    for (const Chunk& chunk : pe.waiting()) {
      const RunReader run(chunk);
      for (u32 j = 0; j < Head(chunk.head).count(); ++j) {
        const u64 from = Head(chunk.head).opcode() == Opcode::send ? chunk.source : run.offset(j);
        wrong += run.word(j, 0) == from ? 0 : 1;
        ++seen_.at(from * n_pes_ + pe.routes.pe());
      }
    }
    pe.mark_done();
  }

  bool each_arrived_once() const {
    return std::all_of(seen_.begin(), seen_.end(), [](u8 times) { return times == 1; });
  }
  u64 wrong = 0;

 private:
  u32 n_pes_;
  std::vector<u32> sent_;
  std::vector<u8> seen_;
};

TEST(Scale, AThousandAndTwentyFourPesGetEachMessageOnceInLittleMemory) {
  constexpr u32 kPes = 1024;
  ASSERT_TRUE(Routes::two_hops_pay(kPes));
  std::vector<unsigned> sizes(126, 8);
  sizes.insert(sizes.begin() + 50, {3, 6, 7});
  RailFixture rails(Nodes(blocked_nodes(sizes)), true, 7, -1, 1 << 30, std::chrono::hours(1));
  AllToAll kernels(kPes);
  Termination termination({});

  bool ended = false;
  for (int round = 0; round < 5000 && !ended; ++round) {
    Counts totals;
    bool settled = true;
    for (u32 pe = 0; pe < kPes; ++pe) {
      kernels.serve(rails[pe]);
      rails[pe].rail.step(Clock::now());
      ASSERT_FALSE(rails[pe].state.latch.failed()) << rails[pe].state.latch.failure().message;
      settled &= rails[pe].rail.status().settled.get() == FixturePe::kStart;
      totals += rails[pe].rail.status().counts();
    }
    ended = settled && termination.ended(totals);
  }
  EXPECT_TRUE(ended);
  EXPECT_TRUE(kernels.each_arrived_once());
  EXPECT_EQ(kernels.wrong, 0U);

  std::size_t most = 0, neighbours = 0;
  for (u32 pe = 0; pe < kPes; ++pe) {
    most = std::max(most, BufferPool::memory_needed(rails[pe].routes, Config().buffer_size));
    neighbours = std::max(neighbours, rails[pe].routes.neighbours().size());
  }
  EXPECT_LT(most, 64U << 20);
  RecordProperty("buffer_bytes_at_default_settings", std::to_string(most));
  RecordProperty("neighbours", std::to_string(neighbours));
}

}  // namespace
}  // namespace scree::test
