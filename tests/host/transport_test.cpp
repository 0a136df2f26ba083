// What every transport promises. One thread plays all PEs.
#include <gtest/gtest.h>

#include <cstring>
#include <deque>
#include <numeric>
#include <set>
#include <thread>

#include "host/base/text.hpp"
#include "host/transport/transport.hpp"
#include "tests/support/memory_network.hpp"

namespace scree::test {
namespace {

using namespace detail;
using detail::Transport;  // not the setting of that name

constexpr u32 kBufferBytes = 64 << 10, kCreditsPerPeer = 4;

/// Different for each `key`, in every part.
Bytes pattern(std::size_t bytes, u32 key) {
  Bytes data(bytes);
  for (std::size_t k = 0; k < bytes; ++k) data[k] = static_cast<u8>((k + key) * 2654435761U >> 11 ^ key);
  return data;
}

/// A PE that keeps its side of the bargain, and notes what it is told.
class End final : public Receiver {
 public:
  End(std::unique_ptr<detail::Transport> made, u32 pe, u32 n_pes, u64 job)
      : memory_(std::size_t{n_pes * kCreditsPerPeer + kBatchesInFlight} * kBufferBytes),
        transport(std::move(made)) {
    for (std::size_t at = 0; at < memory_.size(); at += kBufferBytes) free_.push_back(&memory_[at]);
    TransportSetup setup{pe, job, std::vector<u32>(n_pes), memory_, kBufferBytes, n_pes * kCreditsPerPeer};
    std::iota(setup.peers.begin(), setup.peers.end(), 0);
    address = transport->open(setup, *this);
  }
  End(const End&) = delete;
  End& operator=(const End&) = delete;
  ~End() { transport.reset(); }

  bool send_batch(u32 to, const Bytes& batch) {
    if (in_flight == kBatchesInFlight) return false;
    u8* buffer = take_buffer(batch.size());
    std::copy(batch.begin(), batch.end(), buffer);
    ++in_flight;
    if (transport->send_batch(to, buffer, batch.size())) return true;
    batch_sent(buffer);
    return false;
  }

  /// Reads the batches only now, so that a transport that touches a buffer too soon is found out.
  void use_up() {
    for (const std::span<u8> batch : std::exchange(held, {})) {
      batches.emplace(batch.begin(), batch.end());
      if (!transport->reuse(batch.data())) free_.push_back(batch.data());
    }
  }

  u8* take_buffer(std::size_t bytes) override {
    EXPECT_TRUE(bytes <= kBufferBytes && !free_.empty());
    u8* buffer = free_.at(free_.size() - 1);
    free_.pop_back();
    return buffer;
  }
  void batch_arrived(u8* buffer, std::size_t bytes) override { held.emplace_back(buffer, bytes); }
  void batch_sent(u8* buffer) override {
    --in_flight;
    free_.push_back(static_cast<u8*>(std::memset(buffer, 0xee, kBufferBytes)));
  }
  void control_arrived(ByteView message) override { controls.emplace(message.begin(), message.end()); }
  void peer_failed(u32 pe, const std::string& /*reason*/) override { failed.push_back(pe); }

 private:
  Bytes memory_;
  std::vector<u8*> free_;

 public:
  std::unique_ptr<detail::Transport> transport;
  Bytes address;
  u32 in_flight = 0;
  std::vector<std::span<u8>> held;
  std::multiset<Bytes> batches, controls;
  std::vector<u32> failed;
};

class Conformance : public testing::TestWithParam<std::tuple<std::string, u32>> {
 protected:
  void SetUp() override {
    try {
      for (u32 pe = 0; pe < n_pes; ++pe) ends.emplace_back(make(), pe, n_pes, 77);
    } catch (const InputError& error) {
      GTEST_SKIP() << error.what();
    }
    for (const End& end : ends) addresses.push_back(end.address);
    for (End& end : ends) end.transport->connect(addresses);
    // As at the start of a job.
    for (End& from : ends) {
      for (u32 to = 0; to < n_pes; ++to) send_control(from, to, {1});
    }
    for (End& end : ends) await([&] { return end.controls.size() == n_pes; });
    for (End& end : ends) end.controls.clear();
  }

  void TearDown() override {
    for (End& end : ends) await([&] { return end.transport->flushed(); });
  }

  std::unique_ptr<detail::Transport> make() {
    if (name == "verbs") return make_verbs_transport({.device = "", .timeout = std::chrono::seconds(2)});
    return name == "ucx" ? make_ucx_transport({n_pes}) : network_.make_transport();
  }

  template <class Done>
  void await(Done done) {
    for (const auto deadline = Clock::now() + std::chrono::seconds(40); !done(); std::this_thread::yield()) {
      if (Clock::now() > deadline) throw Error("the transport is stuck");
      for (End& end : ends) {
        if (&end != resting) end.transport->poll();
      }
    }
  }
  void send_batch(End& from, u32 to, const Bytes& batch) {
    await([&] { return from.send_batch(to, batch); });
  }
  void send_control(End& from, u32 to, const Bytes& message) {
    await([&] { return from.transport->send_control(to, message); });
  }

  /// Every PE spends all of its credits with every PE. Returns what each was sent.
  std::vector<std::multiset<Bytes>> spend_all_credits(u32 key) {
    constexpr std::size_t kSizes[] = {8, 64, 72, 4096, 8200, kBufferBytes - kTransportHeaderRoom, 1000};
    std::vector<std::multiset<Bytes>> sent(n_pes);
    for (u32 k = 0; k < kCreditsPerPeer * n_pes * n_pes; ++k, ++key) {
      send_batch(ends[k / n_pes % n_pes], k % n_pes, *sent[k % n_pes].insert(pattern(kSizes[key % 7], key)));
    }
    for (End& end : ends)
      await([&] { return end.held.size() >= kCreditsPerPeer * n_pes && end.in_flight == 0; });
    return sent;
  }

  const std::string name = std::get<0>(GetParam());
  const u32 n_pes = std::get<1>(GetParam());

 private:
  MemoryNetwork network_{11};

 protected:
  std::deque<End> ends;
  std::vector<Bytes> addresses;
  const End* resting = nullptr;  // is not polled
};

TEST_P(Conformance, BatchesOfAllSizesArriveWholeAndOnceWhileCreditsGoRound) {
  for (u32 round = 0; round < 5; ++round) {
    const auto sent = spend_all_credits(100 * round);
    for (u32 pe = 0; pe < n_pes; ++pe) {
      ends[pe].use_up();
      EXPECT_TRUE(std::exchange(ends[pe].batches, {}) == sent[pe]) << "PE " << pe << ", round " << round;
      EXPECT_TRUE(ends[pe].failed.empty());
    }
  }
}

TEST_P(Conformance, AFloodOfControlMessagesPassesWhileEveryBatchIsHeld) {
  spend_all_credits(0);
  std::multiset<Bytes> sent;
  for (u32 k = 0; k < 300; ++k) {
    send_control(ends[k % n_pes], 0, *sent.insert(pattern(k % 10 == 0 ? kMaxControlBytes : 1 + k, k)));
  }
  await([&] { return ends[0].controls.size() >= sent.size(); });
  EXPECT_TRUE(ends[0].controls == sent);
}

TEST_P(Conformance, WhatIsFlushedArrivesWithoutItsSender) {
  End &from = ends.back(), &to = ends.front();
  send_batch(from, 0, pattern(20'000, 1));
  send_control(from, 0, pattern(5000, 2));
  await([&] { return from.transport->flushed(); });
  if (n_pes > 1) resting = &from;
  await([&] { return to.held.size() == 1 && to.controls.size() == 1; });
  resting = nullptr;
  to.use_up();
  EXPECT_TRUE(to.batches.count(pattern(20'000, 1)) == 1 && to.controls.count(pattern(5000, 2)) == 1);
}

TEST_P(Conformance, NothingOfAnotherJobIsDelivered) {
  End& stranger = ends.emplace_back(make(), 0, n_pes, 78);
  stranger.transport->connect(addresses);
  send_control(stranger, n_pes - 1, pattern(100, 1));
  send_batch(stranger, n_pes - 1, pattern(100, 2));
  await([&] { return stranger.transport->flushed(); });

  End& target = ends[n_pes - 1];
  send_control(ends[0], n_pes - 1, {3});
  int polls = 0;
  await([&] { return !target.controls.empty() && ++polls > 1000; });
  EXPECT_TRUE(target.controls == std::multiset<Bytes>{{3}} && target.held.empty() && target.failed.empty());
}

INSTANTIATE_TEST_SUITE_P(Transport, Conformance,
                         testing::Combine(testing::Values("memory", "ucx", "verbs"),
                                          testing::Values(1, 2, 3)),
                         [](const auto& info) {
                           return text(std::get<0>(info.param), "_", std::get<1>(info.param));
                         });

}  // namespace
}  // namespace scree::test
