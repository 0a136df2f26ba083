// The protocol's state machines, each by itself.
#include <gtest/gtest.h>

#include <map>
#include <numeric>
#include <random>

#include "host/protocol/collective.hpp"
#include "host/protocol/credits.hpp"
#include "host/protocol/termination.hpp"

namespace scree::detail {
namespace {

constexpr u64 kNearWrap = ~u64{0} - 1;

TEST(Credits, RunOutAndComeBackAcrossTheWrap) {
  SendWindow window(4, kNearWrap);
  for (int k = 0; k < 4; ++k) window.take();
  EXPECT_FALSE(window.open());
  EXPECT_TRUE(window.acknowledge(kNearWrap + 3));
  EXPECT_TRUE(window.acknowledge(kNearWrap + 1)) << "overtaken, which is no error";
  EXPECT_EQ(window.acknowledged(), kNearWrap + 3);
  EXPECT_TRUE(window.open());
  EXPECT_FALSE(window.acknowledge(kNearWrap + 5));
}

TEST(Credits, ComeBackOnlyForAContiguousRunOfAppliedBatches) {
  ReceiveWindow window(4, kNearWrap);
  for (const u64 k : {2, 1}) {
    EXPECT_TRUE(window.admit(kNearWrap + k));
    window.applied(kNearWrap + k);
  }
  EXPECT_FALSE(window.owes());
  EXPECT_TRUE(window.admit(kNearWrap));
  window.applied(kNearWrap);
  EXPECT_EQ(window.below(), kNearWrap + 3);
  EXPECT_TRUE(window.overdue());
}

TEST(Credits, ADuplicateOrABatchWithoutOneIsNotAdmitted) {
  ReceiveWindow window(4, kNearWrap);
  EXPECT_TRUE(window.admit(kNearWrap + 3));
  EXPECT_FALSE(window.admit(kNearWrap + 3));
  EXPECT_FALSE(window.admit(kNearWrap + 4));
  EXPECT_FALSE(window.admit(kNearWrap - 1));
}

TEST(Termination, TakesOneRoundWhereNothingCanAnswer) {
  Termination termination({});
  EXPECT_TRUE(termination.ended({}));
  EXPECT_FALSE(termination.ended({5, 4, 0}));
  EXPECT_TRUE(termination.ended({5, 5, 0}));
}

TEST(Termination, DoesNotTrustTotalsThatMatchOnlyOnce) {
  Termination termination({kNearWrap, kNearWrap, kNearWrap});
  EXPECT_FALSE(termination.ended({0, 0, 0}));
  EXPECT_FALSE(termination.ended({2, 2, 2}));
  EXPECT_TRUE(termination.ended({2, 2, 2}));
  EXPECT_TRUE(termination.ended({3, 3, 2})) << "the next epoch has only updates";
}

/// All PEs of a collective in one thread, taking turns at random.
class Table {
 public:
  explicit Table(u32 n_pes) {
    for (u32 pe = 0; pe < n_pes; ++pe) seats_.emplace_back(*this, pe);
  }

  std::vector<Bytes> run(const std::function<Collective::Plan(u32)>& plan) {
    std::vector<Collective> pes;
    std::vector<u32> busy;
    for (u32 pe = 0; pe < seats_.size(); ++pe) {
      pes.emplace_back(seats_[pe], pe, seats_.size(), kNearWrap, plan(pe));
      busy.push_back(pe);
    }
    for (int round = 0; round < 100 && !busy.empty(); ++round) {
      std::shuffle(busy.begin(), busy.end(), random_);
      std::erase_if(busy, [&](u32 pe) { return pes[pe].advance(); });
    }
    EXPECT_TRUE(busy.empty() && letters_.empty());
    std::vector<Bytes> results;
    results.reserve(pes.size());
    for (Collective& pe : pes) results.push_back(pe.data());
    return results;
  }

  std::size_t letters_with_data = 0;

 private:
  struct Seat final : Post {
    Seat(Table& table, u32 pe) : table(table), pe(pe) {}
    void send(Letter letter) override {
      table.letters_with_data += letter.data.empty() ? 0 : 1;
      const std::tuple key(pe, letter.peer, letter.step);
      table.letters_.emplace(key, std::move(letter));
    }
    std::optional<Letter> take(u32 peer, u64 /*position*/, u32 step) override {
      auto node = table.letters_.extract({peer, pe, step});
      return node ? std::optional(std::move(node.mapped())) : std::nullopt;
    }
    Table& table;
    u32 pe;
  };

  std::vector<Seat> seats_;
  std::map<std::tuple<u32, u32, u32>, Letter> letters_;
  std::mt19937 random_{3};
};

TEST(Collective, GathersInOrderForAnyNumberOfPes) {
  for (u32 n_pes = 1; n_pes <= 70; ++n_pes) {
    Bytes expected(n_pes);
    std::iota(expected.begin(), expected.end(), 0);
    EXPECT_EQ(Table(n_pes).run([](u32 pe) {
      return Collective::Plan{{}, {static_cast<u8>(pe)}};
    }),
              std::vector<Bytes>(n_pes, expected));
  }
}

TEST(Collective, ABroadcastReachesEachPeOnce) {
  Table table(1000);
  EXPECT_EQ(table.run([](u32 pe) {
    return Collective::Plan{{}, Bytes(pe == 998 ? 1 : 0, 7)};
  }),
            std::vector<Bytes>(1000, {7}));
  EXPECT_EQ(table.letters_with_data, 999U);
}

TEST(Collective, AnyOnePeThatDisagreesIsFoundOut) {
  for (u32 odd = 0; odd < 11; ++odd) {
    EXPECT_THROW(Table(11).run([&](u32 pe) {
      return Collective::Plan{{pe == odd ? Call::Kind::stop : Call::Kind::barrier}};
    }),
                 Error);
  }
}

}  // namespace
}  // namespace scree::detail
