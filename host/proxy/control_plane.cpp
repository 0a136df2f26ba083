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
  for (const char letter : node) node_ = hash_step(node_, static_cast<u8>(letter));
}

void ControlPlane::send(Letter letter) {
  letter.node = node_;
  outgoing_.push(std::move(letter));
  posted_ = true;
}

std::optional<Letter> ControlPlane::take(u32 peer, u64 position, u32 step) {
  std::optional<Letter> letter = find({position, step, peer});
  if (letter && !letter->data.empty() && letter->node != node_) ++node_crossings_;
  return letter;
}

std::optional<Letter> ControlPlane::find(const Key& wanted) {
  while (const std::unique_ptr<Letter> letter = incoming_.pop()) {
    const Key key{letter->position, letter->step, letter->peer};
    if (key == wanted) return std::move(*letter);
    arrived_.emplace(key, std::move(*letter));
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
  while (std::unique_ptr<Letter> letter = outgoing_.pop()) sending_.push_back({std::move(letter)});
  bool moved = false;
  sending_.remove_if([&](Sending& sending) {
    const Letter& letter = *sending.letter;
    do {
      const u64 bytes = std::min(kPieceBytes, letter.data.size() - sending.offset);
      piece_.clear();
      append(piece_, bytes_of(PieceHeader{letter.call, letter.node, letter.step, letter.data.size(),
                                          sending.offset}));
      append(piece_, ByteView(letter.data).subspan(sending.offset, bytes));
      if (!links_.send_control(letter.peer, ControlType::piece, letter.position, piece_)) return false;
      sending.offset += bytes;
      moved = true;
    } while (sending.offset < letter.data.size());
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
  Letter& letter = at->second.letter;
  if (first) letter = {header.source, step, header.value, piece.call, Bytes(piece.total), piece.node};
  if (piece.offset > letter.data.size() || body.size() > letter.data.size() - piece.offset) {
    throw Error("a piece lies outside its letter");
  }
  std::copy(body.begin(), body.end(), letter.data.data() + piece.offset);
  at->second.received += body.size();
  if (at->second.received < letter.data.size()) return;
  incoming_.push(std::move(letter));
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
