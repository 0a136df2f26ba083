#include "tools/bench/wire.hpp"

#include <numeric>
#include <random>

#include "host/base/bytes.hpp"
#include "host/base/text.hpp"
#include "runtime/api/access.hpp"

namespace scree::bench {

using detail::kBatchesInFlight;

// A message is its sender's number, then its words.

Wire::Wire(Runtime& rt)
    : pe_(rt.pe()),
      buffer_bytes_(std::min<u32>(rt.config().buffer_size, 256 << 10)),
      window_(std::clamp(256 / rt.n_pes(), 4, 64)),  // deep, for the models that send one update at a time
      loopback_(rt.config().loopback),
      timeout_(rt.config().timeout),
      peers_(rt.n_pes()),
      memory_((std::size_t{n_pes()} * (1 + window_) + kBatchesInFlight + 1) * buffer_bytes_) {
  for (std::size_t at = 0; at < memory_.size(); at += buffer_bytes_) free_.push_back(memory_.data() + at);
  connect(rt);
  finish_with_all();  // no endpoint is left half set up
}

void Wire::connect(Runtime& rt) {
  transport_ = detail::transport_for(detail::Access::session_of(rt), 0);
  detail::TransportSetup setup{
      pe_, rt.broadcast(std::random_device()(), 0), everyone(), memory_, buffer_bytes_, n_pes() * window_};
  if (!loopback_) std::erase(setup.peers, pe_);

  detail::Bytes own;
  detail::append_part(own, transport_->open(setup, *this));
  const detail::Bytes all = rt.all_gather(own);
  ByteView rest = all;
  std::vector<detail::Bytes> addresses;
  for (const u32 pe : everyone()) {
    const ByteView address = detail::take_part(rest);
    if (pe != pe_ || loopback_) addresses.emplace_back(address.begin(), address.end());
  }
  transport_->connect(addresses);
  rt.barrier();
}

u32* Wire::take_room() { return reinterpret_cast<u32*>(take_buffer(0)) + 1; }

void Wire::send(u32 pe, u32* room, u32 count) {
  u8* buffer = reinterpret_cast<u8*>(room - 1);
  if (count == 0 || (pe == pe_ && !loopback_)) {
    if (count != 0) consumer_({room, count});
    return free_.push_back(buffer);
  }
  Peer& peer = peers_[pe];
  wait([&] { return peer.sent - peer.acknowledged < window_ && in_flight_ < kBatchesInFlight; });
  room[-1] = pe_;
  ++peer.sent, ++in_flight_;
  wait([&] { return transport_->send_batch(pe, buffer, 4 + std::size_t{4} * count); });
}

void Wire::send_copy(u32 pe, Words words) {
  while (!words.empty()) {
    const auto count = static_cast<u32>(std::min<std::size_t>(words.size(), capacity()));
    u32* room = take_room();
    std::copy_n(words.begin(), count, room);
    send(pe, room, count);
    words = words.subspan(count);
  }
}

bool Wire::poll() {
  const bool moved = transport_->poll();
  if (failure_) std::rethrow_exception(failure_);
  while (!owed_.empty()) {
    // Off the list first: a transport may deliver while it sends.
    const u32 pe = owed_.back();
    owed_.pop_back();
    if (try_to_tell(pe, News::credit, peers_[pe].reported)) continue;
    owed_.push_back(pe);
    break;
  }
  return moved;
}

void Wire::watch(Clock::time_point& deadline) const {
  const Clock::time_point now = Clock::now();
  if (deadline == Clock::time_point{}) deadline = now + timeout_;
  if (now > deadline)
    throw Error(text("PE ", pe_, " has heard nothing from the others within SCREE_TIMEOUT"));
}

void Wire::finish(const std::vector<u32>& others) {
  for (const u32 pe : others) ++peers_[pe].finishes, tell(pe, News::last_sent, peers_[pe].sent);
  for (const u32 pe : others) {
    const Peer& peer = peers_[pe];
    wait(
        [&] { return peer.last_sents >= peer.finishes && peer.consumed >= peer.announced && owed_.empty(); });
  }
  // Nothing follows this note, so no PE stops polling while something is still on its way to it.
  for (const u32 pe : others) tell(pe, News::all_consumed, 0);
  for (const u32 pe : others) wait([&] { return peers_[pe].all_consumeds >= peers_[pe].finishes; });
  wait([&] { return transport_->flushed(); });
}

std::vector<u32> Wire::everyone() const {
  std::vector<u32> all(n_pes());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

void Wire::tell(u32 pe, News news, u64 count) {
  wait([&] { return try_to_tell(pe, news, count); });
}

bool Wire::try_to_tell(u32 pe, News news, u64 count) {
  const Note note{news, pe_, count};
  if (pe != pe_) return transport_->send_control(pe, detail::bytes_of(note));
  control_arrived(detail::bytes_of(note));
  return true;
}

u8* Wire::take_buffer(std::size_t bytes) {
  if (bytes > buffer_bytes_ || free_.empty()) return nullptr;
  u8* buffer = free_.back();
  free_.pop_back();
  return buffer;
}

void Wire::batch_arrived(u8* buffer, std::size_t bytes) {
  const Words message(reinterpret_cast<const u32*>(buffer), bytes / 4);
  const u32 from = message.front();
  try {
    Peer& peer = peers_.at(from);
    consumer_(message.subspan(1));
    if (++peer.consumed - peer.reported >= window_ / 2) peer.reported = peer.consumed, owed_.push_back(from);
  } catch (...) {
    failure_ = std::current_exception();
  }
  if (!transport_->reuse(buffer)) free_.push_back(buffer);
}

void Wire::batch_sent(u8* buffer) {
  --in_flight_;
  free_.push_back(buffer);
}

void Wire::control_arrived(ByteView message) {
  try {
    const auto note = detail::read_as<Note>(message);
    Peer& peer = peers_.at(note.from);
    if (note.news == News::credit) peer.acknowledged = std::max(peer.acknowledged, note.count);
    if (note.news == News::last_sent) peer.announced = note.count, ++peer.last_sents;
    if (note.news == News::all_consumed) ++peer.all_consumeds;
  } catch (...) {
    failure_ = std::current_exception();
  }
}

void Wire::peer_failed(u32 pe, const std::string& reason) {
  failure_ = std::make_exception_ptr(Error(text("PE ", pe_, " has lost PE ", pe, ": ", reason)));
}

}  // namespace scree::bench
