// Carries a rail's control messages to and from any PE, through a neighbour where there is no connection. The
// owner of each type of message subscribes to it here.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "host/protocol/control.hpp"
#include "host/protocol/routes.hpp"
#include "host/state/rail_totals.hpp"
#include "host/transport/transport.hpp"

namespace scree::detail {

class ControlLink {
 public:
  /// A handler throws Error for a message that it refuses.
  using Handler = std::function<void(const ControlHeader& header, ByteView body)>;

  /// A message of which only the newest value matters, such as a credit. Once posted, it may not move.
  class Notice {
   public:
    Notice(u32 pe, Hop hop, ControlType type) : header_{.hop = hop, .type = type, .destination = pe} {}

    bool is_due() const { return due_; }
    void cancel() { due_ = false; }

   private:
    friend ControlLink;
    ControlHeader header_;
    bool due_ = false, listed_ = false;
  };

  /// `transport` may be null for a single PE.
  ControlLink(const Routes& routes, Transport* transport, Total& bytes_sent);

  const Routes& routes() const { return routes_; }

  void subscribe(ControlType type, Handler handler) { handlers_[static_cast<u8>(type)] = std::move(handler); }
  /// These are called when a neighbour has sent or passed on any message, and when its connection has failed.
  std::function<void(u32 pe)> on_heard;
  std::function<void(u32 pe, const std::string& reason)> on_lost;

  /// Returns false if the transport cannot take the message now.
  bool send(u32 pe, ControlType type, u64 value, ByteView body = {}) {
    return transmit({.type = type, .destination = pe, .value = value}, body);
  }
  /// Has the notice sent by send_notices(), which tries until the transport takes it.
  void post(Notice& notice, u64 value);
  void send_notices();

  /// Takes a message from the transport. Throws if it is refused.
  void receive(ByteView message);
  /// Passes on other PEs' messages, which goes on in a failed job too. Returns whether any left.
  bool relay();

  /// Returns the neighbours whose hello has not come. Any thread may call it.
  std::set<u32> unheard() const;

 private:
  struct Greeting {
    explicit Greeting(u32 pe) : hello(pe, Hop::last, ControlType::hello) {}

    Notice hello;
    std::atomic<bool> heard = false;
  };

  bool transmit(ControlHeader header, ByteView body);
  void dispatch(const ControlHeader& header, ByteView body);

  const Routes& routes_;
  Transport* const transport_;
  Total& bytes_sent_;
  std::array<Handler, 256> handlers_;  // These are by ControlType.
  std::map<u32, Greeting> greetings_;  // These are by neighbour.
  std::vector<Notice*> posted_;
  std::map<u32, std::deque<Bytes>> in_transit_;  // These are other PEs' messages, by destination.
  Bytes scratch_;
};

}  // namespace scree::detail
