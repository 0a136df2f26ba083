// Messages of 4-byte words over the job's kind of transport, with nothing of Scree above it but flow control.
// The rival models and the measurements of links use it.
#pragma once

#include <exception>

#include <scree/runtime.hpp>

#include "host/base/backoff.hpp"
#include "host/transport/transport.hpp"
#include "tools/bench/run.hpp"

namespace scree::bench {

class Wire final : detail::Receiver {
 public:
  using Words = std::span<const u32>;

  /// Collective.
  explicit Wire(Runtime& rt);

  u32 pe() const { return pe_; }
  u32 n_pes() const { return static_cast<u32>(peers_.size()); }
  /// Whether a message to this PE itself takes the transport too.
  bool loopback() const { return loopback_; }
  /// The most words in a message.
  u32 capacity() const { return (buffer_bytes_ - detail::kTransportHeaderRoom) / 4 - 1; }

  /// `consumer` is called from within any of the calls below, and may make none of them.
  void deliver_to(std::function<void(Words)> consumer) { consumer_ = std::move(consumer); }

  /// Room for a message. A caller may hold one for each PE.
  u32* take_room();
  /// Gives the room back, and sends its first `count` words if there are any. Waits for a credit.
  void send(u32 pe, u32* room, u32 count);
  /// In as many messages as it takes.
  void send_copy(u32 pe, Words words);
  bool poll();

  /// Polls until `done()`. Throws Error if a peer is lost, or if nothing happens for SCREE_TIMEOUT.
  template <class Done>
  void wait(Done done) {
    Clock::time_point deadline;
    for (detail::Backoff backoff(false); !done();) {
      if (poll()) {
        backoff.reset();
        deadline = {};
      } else {
        watch(deadline);
        backoff.pause();
      }
    }
  }

  /// Returns once this PE and `others`, which all call it, have consumed all that they sent each other.
  void finish(const std::vector<u32>& others);
  void finish_with_all() { finish(everyone()); }

 private:
  enum class News : u32 { credit, last_sent, all_consumed };
  struct Note {
    News news;
    u32 from;
    u64 count;
  };

  /// Running totals, since notes may overtake messages and each other.
  struct Peer {
    u64 sent = 0, acknowledged = 0;
    u64 consumed = 0, reported = 0, announced = 0;
    u64 finishes = 0, last_sents = 0, all_consumeds = 0;
  };

  std::vector<u32> everyone() const;
  void connect(Runtime& rt);
  void tell(u32 pe, News news, u64 count);
  bool try_to_tell(u32 pe, News news, u64 count);
  void watch(Clock::time_point& deadline) const;

  u8* take_buffer(std::size_t bytes) override;
  void batch_arrived(u8* buffer, std::size_t bytes) override;
  void batch_sent(u8* buffer) override;
  void control_arrived(ByteView message) override;
  void peer_failed(u32 pe, const std::string& reason) override;

  const u32 pe_, buffer_bytes_, window_;
  const bool loopback_;
  const Clock::duration timeout_;
  std::vector<Peer> peers_;
  std::vector<u32> owed_;  // the PEs that are due a credit
  std::vector<u8> memory_;
  std::vector<u8*> free_;
  u32 in_flight_ = 0;
  std::function<void(Words)> consumer_;
  std::exception_ptr failure_;  // a transport's callbacks may not throw
  std::unique_ptr<detail::Transport> transport_;
};

}  // namespace scree::bench
