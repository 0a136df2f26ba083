#include "host/net/control_link.hpp"

#include "host/base/bytes.hpp"

namespace scree::detail {

ControlLink::ControlLink(const Routes& routes, Transport* transport, Total& bytes_sent)
    : routes_(routes), transport_(transport), bytes_sent_(bytes_sent) {
  for (const u32 pe : routes.neighbours()) {
    if (pe != routes.pe()) post(greetings_.try_emplace(pe, pe).first->second.hello, 0);
  }
  subscribe(ControlType::hello, [this](const ControlHeader& header, ByteView /*body*/) {
    greetings_.at(header.source).heard = true;
  });
}

std::set<u32> ControlLink::unheard() const {
  std::set<u32> pes;
  for (const auto& [pe, greeting] : greetings_) {
    if (!greeting.heard) pes.insert(pe);
  }
  return pes;
}

void ControlLink::post(Notice& notice, u64 value) {
  notice.header_.value = value;
  notice.due_ = true;
  if (!std::exchange(notice.listed_, true)) posted_.push_back(&notice);
}

void ControlLink::send_notices() {
  // A transport may deliver while it sends, and what it delivers may post this notice again, or another.
  std::size_t kept = 0;
  for (std::size_t k = 0; k < posted_.size(); ++k) {  // NOLINT(modernize-loop-convert)
    Notice& notice = *posted_[k];
    if (std::exchange(notice.due_, false) && !transmit(notice.header_, {})) notice.due_ = true;
    notice.listed_ = notice.due_;
    if (notice.listed_) posted_[kept++] = &notice;
  }
  posted_.resize(kept);
}

bool ControlLink::transmit(ControlHeader header, ByteView body) {
  header.source = header.via = routes_.pe();
  if (header.destination == routes_.pe()) {
    dispatch(header, body);
    return true;
  }
  scratch_.clear();
  append(scratch_, bytes_of(header));
  append(scratch_, body);
  if (!transport_->send_control(routes_.next_hop(header.destination), scratch_)) return false;
  bytes_sent_.add(scratch_.size());
  return true;
}

void ControlLink::receive(ByteView message) {
  auto header = take_front<ControlHeader>(message);
  if (header.version != kWireVersion || header.source >= routes_.n_pes())
    throw Error("its header is malformed");
  if (on_heard) on_heard(header.via);
  if (header.destination == routes_.pe()) return dispatch(header, message);
  if (!routes_.is_neighbour(header.destination)) throw Error("it is addressed wrongly");
  header.via = routes_.pe();
  Bytes& copy = in_transit_[header.destination].emplace_back();
  append(copy, bytes_of(header));
  append(copy, message);
}

void ControlLink::dispatch(const ControlHeader& header, ByteView body) {
  const Handler& handler = handlers_[static_cast<u8>(header.type)];
  if (!handler) throw Error("its type is unknown");
  handler(header, body);
}

bool ControlLink::relay() {
  bool moved = false;
  for (auto at = in_transit_.begin(); at != in_transit_.end();) {
    auto& [pe, messages] = *at;
    for (; !messages.empty() && transport_->send_control(pe, messages.front()); messages.pop_front()) {
      bytes_sent_.add(messages.front().size());
      moved = true;
    }
    at = messages.empty() ? in_transit_.erase(at) : std::next(at);
  }
  return moved;
}

}  // namespace scree::detail
