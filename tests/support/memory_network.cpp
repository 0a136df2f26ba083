#include "tests/support/memory_network.hpp"

#include <algorithm>

#include "host/base/bytes.hpp"

namespace scree::test {

using namespace detail;

class MemoryNetwork::Port final : public Transport {
 public:
  Port(MemoryNetwork& network, u32 number) : network_(network), number_(number) {}

  std::string name() const override { return "memory"; }

  Bytes open(const TransportSetup& setup, Receiver& receiver) override {
    setup_ = setup;
    receiver_ = &receiver;
    return {bytes_of(number_).begin(), bytes_of(number_).end()};
  }

  void connect(const std::vector<Bytes>& addresses) override {
    for (const Bytes& address : addresses) ports_.push_back(read_as<u32>(address));
  }

  bool send_batch(u32 pe, u8* buffer, std::size_t bytes) override {
    if (!send(pe, true, {buffer, bytes})) return false;
    borrowed_.push_back(buffer);
    return true;
  }

  bool send_control(u32 pe, ByteView message) override { return send(pe, false, message); }

  bool poll() override {
    std::vector<Packet> due;
    bool gives_back = false, waiting = false;
    {
      const std::lock_guard lock(network_.mutex_);
      gives_back = !network_.one_in(2);
      std::erase_if(network_.queues_[number_], [&](Packet& packet) {
        if (network_.holds && network_.holds(packet)) return false;
        waiting = true;
        if (packet.polls_left-- != 0) return false;
        due.push_back(std::move(packet));
        return true;
      });
    }
    for (const Packet& packet : due) deliver(packet);
    waiting |= !borrowed_.empty();
    if (gives_back) {
      for (u8* buffer : std::exchange(borrowed_, {})) receiver_->batch_sent(buffer);
    }
    return waiting;
  }

  bool flushed() override { return true; }

 private:
  bool send(u32 pe, bool is_batch, ByteView bytes) {
    const u32 index = setup_.index_of(pe);
    if (setup_.peers.at(index) != pe) throw Error("a send to a PE that is no peer");
    const std::lock_guard lock(network_.mutex_);
    if (network_.one_in(4)) return false;
    const u32 delay = network_.one_in(2) ? network_.random_() % (network_.one_in(8) ? 200 : 8) : 0;
    network_.queues_[ports_[index]].push_back(
        {setup_.pe, pe, is_batch, Bytes(bytes.begin(), bytes.end()), delay, setup_.job});
    return true;
  }

  void deliver(const Packet& packet) {
    if (packet.job != setup_.job) return;
    if (!packet.is_batch) return receiver_->control_arrived(packet.bytes);
    if (u8* buffer = receiver_->take_buffer(packet.bytes.size())) {
      std::copy(packet.bytes.begin(), packet.bytes.end(), buffer);
      receiver_->batch_arrived(buffer, packet.bytes.size());
    }
  }

  MemoryNetwork& network_;
  u32 number_;
  TransportSetup setup_;
  Receiver* receiver_ = nullptr;
  std::vector<u32> ports_;  // by peer
  std::vector<u8*> borrowed_;
};

std::unique_ptr<Transport> MemoryNetwork::make_transport() {
  const std::lock_guard lock(mutex_);
  queues_.emplace_back();
  return std::make_unique<Port>(*this, queues_.size() - 1);
}

}  // namespace scree::test
