#include "host/proxy/control_plane.hpp"

namespace scree::detail {

using namespace std::chrono_literals;

ControlPlane::ControlPlane(JobState& job, Links& links, Clock::duration timeout, Watch watch)
    : job_(job), links_(links), timeout_(timeout), watch_(std::move(watch)), knows_(job.n_pes) {
  knows_[job.pe] = true;
}

std::optional<Letter> ControlPlane::take(u32 peer, u64 position, u32 step) {
  const Key wanted{position, step, peer};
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
  if (job_.failed()) announce_failure();
  if (now - last_watch_ >= 10ms) watch_peers(now);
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
      append(piece_, bytes_of(PieceHeader{letter.call, letter.step, letter.data.size(), sending.offset}));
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
    return incoming_.push({header.source, step, header.value, piece.call, Bytes(body.begin(), body.end())});
  }
  const auto [at, first] = receiving_.try_emplace({header.value, step, header.source});
  Letter& letter = at->second.letter;
  if (first) letter = {header.source, step, header.value, piece.call, Bytes(piece.total)};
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
    case ControlType::abort:
      job_.fail(Failure{string_from(body), header.value});
      knows_[header.source] = true;
      return;
    case ControlType::heartbeat: silence_ = {}; return;
    default: throw Error("its type is unknown");
  }
}

void ControlPlane::peer_failed(u32 pe, const std::string& reason) {
  knows_[pe] = true;
  // A PE that leaves once all are in the last collective has sent its part, and that collective will
  // complete.
  const bool expected = departing_;
  job_.fail(Failure{text("scree: PE ", pe, " is lost: ", reason, " (noticed by PE ", job_.pe, ")"),
                    job_.completed.load() + (expected ? 1 : 0), !expected});
}

/// Every PE tells every other, and stays until it has heard from all. One that left sooner could be reported
/// as lost to a PE that does not know the real cause yet.
void ControlPlane::announce_failure() {
  const Failure& failure = job_.failure();
  if (failure.announce && !std::exchange(announced_, true)) {
    for (u32 pe = 0; pe < job_.n_pes; ++pe) {
      if (pe != job_.pe) to_tell_.push_back(pe);
    }
  }
  const ByteView message =
      bytes_in(failure.message).first(std::min<std::size_t>(failure.message.size(), 4096));
  std::erase_if(to_tell_, [&](u32 pe) {
    return links_.send_control(pe, ControlType::abort, failure.position, message);
  });
}

bool ControlPlane::owes_news() const {
  const auto knows = [](const std::atomic<bool>& flag) { return flag.load(); };
  return job_.failed() && job_.failure().announce && !std::all_of(knows_.begin(), knows_.end(), knows);
}

/// Each PE hears from the one before it, so watching costs the same in a job of any size.
void ControlPlane::watch_peers(Clock::time_point now) {
  // Time in which this PE did not run either, as in a suspended job, is not held against the peer.
  silence_ += std::min<Clock::duration>(now - last_watch_, 100ms);
  last_watch_ = now;
  if (const auto ended = watch_ ? watch_() : std::nullopt) peer_failed(ended->first, ended->second);
  if (job_.n_pes == 1 || job_.failed()) return;

  if (now - last_beat_ >= std::min<Clock::duration>(timeout_ / 8, 1s) &&
      links_.send_control((job_.pe + 1) % job_.n_pes, ControlType::heartbeat, 0)) {
    last_beat_ = now;
  }
  if (silence_ > timeout_) {
    peer_failed((job_.pe + job_.n_pes - 1) % job_.n_pes,
                text("nothing was heard from it for ", std::chrono::duration<double>(timeout_).count(),
                     " s (SCREE_TIMEOUT)"));
  }
}

}  // namespace scree::detail
