// A transport that only keeps what it is given, for tests of one class at a time.
#pragma once

#include <deque>

#include "host/base/bytes.hpp"
#include "host/transport/transport.hpp"

namespace scree::test {

class RecordingTransport final : public detail::Transport {
 public:
  struct Sent {
    detail::u32 to;
    detail::Bytes bytes;
  };

  std::deque<Sent> batches, control;
  bool refuses_control = false;
  detail::Receiver* receiver = nullptr;

  std::string name() const override { return "recording"; }
  detail::Bytes open(const detail::TransportSetup& /*setup*/, detail::Receiver& given) override {
    receiver = &given;
    return {};
  }
  void connect(const std::vector<detail::Bytes>& /*addresses*/) override {}
  bool send_batch(detail::u32 pe, detail::u8* buffer, std::size_t bytes) override {
    batches.push_back({pe, {buffer, buffer + bytes}});
    receiver->batch_sent(buffer);
    return true;
  }
  bool send_control(detail::u32 pe, detail::ByteView message) override {
    if (!refuses_control) control.push_back({pe, {message.begin(), message.end()}});
    return !refuses_control;
  }
  bool poll() override { return false; }
  bool flushed() override { return true; }
};

}  // namespace scree::test
