#include "host/proxy/control_plane.hpp"
#include "host/base/bytes.hpp"

namespace scree::detail {

using namespace std::chrono_literals;

ControlPlane::ControlPlane(JobState& job, Links& links, Clock::duration timeout, Lookout::Watch watch,
                           StallWatch::Probe probe)
    : job_(job),
      links_(links),
      lookout_(job, links, timeout, std::move(watch)),
      stall_watch_(job, links, timeout, std::move(probe)) {}

void ControlPlane::locate(std::string_view node) {
  node_ = 0;
  for (const char message : node) node_ = hash_step(node_, static_cast<u8>(message));
}

void ControlPlane::send(CollectiveMessage message) {
  message.node = node_;
  outgoing_.push(std::move(message));
  posted_ = true;
}

std::optional<CollectiveMessage> ControlPlane::take(u32 peer, u64 position, u32 step) {
  std::optional<CollectiveMessage> message = find({position, step, peer});
  if (message && !message->data.empty() && message->node != node_) ++node_crossings_;
  return message;
}

std::optional<CollectiveMessage> ControlPlane::find(const Key& wanted) {
  while (const std::unique_ptr<CollectiveMessage> message = incoming_.pop()) {
    const Key key{message->position, message->step, message->peer};
    if (key == wanted) return std::move(*message);
    arrived_.emplace(key, std::move(*message));
  }
  auto node = arrived_.extract(wanted);
  if (!node) return std::nullopt;
  return std::move(node.mapped());
}

bool ControlPlane::step(Clock::time_point now) {
  job_.check_device();
  incoming_.pump();
  const bool moved = send_letters();
  if (job_.failed()) lookout_.announce_failure();
  if (last_watch_ == Clock::time_point{}) last_watch_ = now;
  if (now - last_watch_ >= 10ms) {
    // Time in which this PE did not run either, as in a suspended job, is not held against the others.
    const auto elapsed = std::min<Clock::duration>(now - std::exchange(last_watch_, now), 100ms);
    lookout_.watch(elapsed);
    if (!job_.failed()) stall_watch_.watch(elapsed);
  }
  return moved;
}

bool ControlPlane::send_letters() {
  constexpr u64 kPieceBytes = kMaxControlBytes - sizeof(ControlHeader) - sizeof(PieceHeader);
  while (std::unique_ptr<CollectiveMessage> message = outgoing_.pop())
    sending_.push_back({std::move(message)});
  bool moved = false;
  sending_.remove_if([&](Sending& sending) {
    const CollectiveMessage& message = *sending.message;
    do {
      const u64 bytes = std::min(kPieceBytes, message.data.size() - sending.offset);
      piece_.clear();
      append(piece_, bytes_of(PieceHeader{message.call, message.node, message.step, message.data.size(),
                                          sending.offset}));
      append(piece_, ByteView(message.data).subspan(sending.offset, bytes));
      if (!links_.send_control(message.peer, ControlType::piece, message.position, piece_)) return false;
      sending.offset += bytes;
      moved = true;
    } while (sending.offset < message.data.size());
    return true;
  });
  return moved;
}

void ControlPlane::piece_arrived(const ControlHeader& header, ByteView body) {
  const auto piece = take_front<PieceHeader>(body);
  const auto step = static_cast<u32>(piece.step);
  if (piece.total == body.size()) {
    return incoming_.push(
        {header.source, step, header.value, piece.call, Bytes(body.begin(), body.end()), piece.node});
  }
  const auto [at, first] = receiving_.try_emplace({header.value, step, header.source});
  CollectiveMessage& message = at->second.message;
  if (first) message = {header.source, step, header.value, piece.call, Bytes(piece.total), piece.node};
  if (piece.offset > message.data.size() || body.size() > message.data.size() - piece.offset) {
    throw Error("a piece lies outside its message");
  }
  std::copy(body.begin(), body.end(), message.data.data() + piece.offset);
  at->second.received += body.size();
  if (at->second.received < message.data.size()) return;
  incoming_.push(std::move(message));
  receiving_.erase(at);
}

void ControlPlane::control_arrived(const ControlHeader& header, ByteView body) {
  switch (header.type) {
    case ControlType::piece: return piece_arrived(header, body);
    case ControlType::abort: return lookout_.abort_arrived(header, body);
    case ControlType::heartbeat: return lookout_.heartbeat_arrived(header.source, body);
    case ControlType::stalled:
    case ControlType::inquiry:
    case ControlType::testimony: return stall_watch_.control_arrived(header, body);
    default: throw Error("its type is unknown");
  }
}

}  // namespace scree::detail
