// Collectives and their schedules, for many shapes of job.
#include "host/protocol/collective.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <deque>
#include <map>
#include <random>

#include "host/base/bytes.hpp"
#include "tests/support/layouts.hpp"

namespace scree::test {
namespace {

using namespace detail;

/// All PEs of a collective in one thread, taking turns at random.
class Table {
 public:
  explicit Table(const std::vector<std::string>& names) : nodes_(names), names_(names) {}

  std::vector<Bytes> run(const std::function<Collective::Plan(u32)>& plan, std::optional<u32> root = {}) {
    std::deque<Seat> seats;
    std::vector<Collective> pes;
    std::vector<u32> busy;
    for (u32 pe = 0; pe < nodes_.n_pes(); ++pe) {
      Seat& seat = seats.emplace_back(*this, pe, schedule_for(pe, nodes_, root));
      pes.emplace_back(seat, pe, seat.schedule, ~u64{0}, plan(pe));
      busy.push_back(pe);
    }
    for (int round = 0; round < 100 && !busy.empty(); ++round) {
      std::shuffle(busy.begin(), busy.end(), random_);
      std::erase_if(busy, [&](u32 pe) { return pes[pe].advance(); });
    }
    EXPECT_TRUE(busy.empty() && messages_.empty());
    std::vector<Bytes> results;
    results.reserve(pes.size());
    for (Collective& pe : pes) results.push_back(pe.data());
    return results;
  }

  std::size_t messages_with_data = 0, crossings = 0;
  u64 longest_chain = 0;  // of messages, each of which waited for the one before

 private:
  struct Seat final : MessageExchange {
    Seat(Table& table, u32 pe, Schedule schedule) : table(table), pe(pe), schedule(std::move(schedule)) {}
    void send(CollectiveMessage message) override {
      table.messages_with_data += message.data.empty() ? 0 : 1;
      table.crossings += !message.data.empty() && table.names_[pe] != table.names_[message.peer] ? 1 : 0;
      message.node = chain + 1;
      const std::tuple key(pe, message.peer, message.step);
      table.messages_.emplace(key, std::move(message));
    }
    std::optional<CollectiveMessage> take(u32 peer, u64 /*position*/, u32 step) override {
      auto node = table.messages_.extract({peer, pe, step});
      if (!node) return std::nullopt;
      chain = std::max(chain, node.mapped().node);
      table.longest_chain = std::max(table.longest_chain, chain);
      return std::move(node.mapped());
    }
    Table& table;
    u32 pe;
    Schedule schedule;
    u64 chain = 0;
  };

  Nodes nodes_;
  std::vector<std::string> names_;
  std::map<std::tuple<u32, u32, u32>, CollectiveMessage> messages_;
  std::mt19937 random_{3};
};

Collective::Plan own_number(u32 pe) { return {{}, tagged_part(pe, bytes_of(pe))}; }

bool has_every_number_once(const Bytes& data, u32 n_pes) {
  const std::vector<ByteView> parts = parts_by_pe(data, n_pes);
  for (u32 pe = 0; pe < n_pes; ++pe) {
    if (parts[pe].empty() || read_as<u32>(parts[pe]) != pe) return false;
  }
  return data.size() == n_pes * own_number(0).data.size();
}

TEST(Collective, EveryPeGetsTheSameBytesFromAnyNumberOfPesOnAnyNodes) {
  for (u32 n_pes = 1; n_pes <= 50; ++n_pes) {
    for (const u32 n_nodes : {1U, 2U, 3U, 7U, n_pes}) {
      const std::vector<Bytes> results = Table(scattered_nodes(n_pes, n_nodes)).run(own_number);
      ASSERT_TRUE(has_every_number_once(results[0], n_pes)) << n_pes << " on " << n_nodes;
      ASSERT_EQ(results, std::vector<Bytes>(n_pes, results[0]));
    }
  }
}

TEST(Collective, AGatherEndsAtItsRootAlone) {
  for (u32 n_pes = 1; n_pes <= 19; ++n_pes) {
    for (const u32 n_nodes : {1U, 2U, 3U, 6U}) {
      for (u32 root = 0; root < n_pes; ++root) {
        std::vector<Bytes> results = Table(scattered_nodes(n_pes, n_nodes)).run(own_number, root);
        ASSERT_TRUE(has_every_number_once(std::exchange(results[root], {}), n_pes))
            << n_pes << " on " << n_nodes;
        ASSERT_EQ(results, std::vector<Bytes>(n_pes));
      }
    }
  }
}

void expect_lean_broadcast(u32 n_pes, u32 n_nodes, u32 root) {
  Table table(scattered_nodes(n_pes, n_nodes));
  const auto plan = [&](u32 pe) {
    return Collective::Plan{.call = {}, .data = Bytes(pe == root ? 1 : 0, 7), .broadcast = true};
  };
  EXPECT_EQ(table.run(plan), std::vector<Bytes>(n_pes, {7}));
  EXPECT_EQ(table.crossings, n_nodes - 1);
  EXPECT_EQ(table.messages_with_data, n_pes - 1);
  EXPECT_LE(table.longest_chain, 2U * std::bit_width(n_pes) + 2);
}

TEST(Collective, ABroadcastEntersEachNodeAndEachPeOnceInLogarithmicSteps) {
  for (const u32 n_nodes : {1, 2, 60}) expect_lean_broadcast(1000, n_nodes, 998);
  for (u32 n_nodes = 1; n_nodes <= 7; ++n_nodes) {
    for (u32 root = 0; root < 20; ++root) expect_lean_broadcast(20, n_nodes, root);
  }
}

TEST(Collective, AnyOnePeThatDisagreesIsFoundOut) {
  for (const u32 n_nodes : {1U, 3U}) {
    for (u32 odd = 0; odd < 11; ++odd) {
      const auto plan = [&](u32 pe) {
        return Collective::Plan{{pe == odd ? Call::Kind::stop : Call::Kind::barrier}};
      };
      EXPECT_THROW(Table(scattered_nodes(11, n_nodes)).run(plan), Error);
    }
  }
}

}  // namespace
}  // namespace scree::test
