#include "tools/run/switchboard.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <cerrno>

#include "host/base/bytes.hpp"
#include "host/bootstrap/rendezvous.hpp"

namespace scree::run {

using detail::Bytes;
using detail::ByteView;
using detail::FrameHeader;

void Switchboard::watch(std::vector<pollfd>& requests) const {
  for (const Line& line : lines_) {
    requests.push_back(
        {line.socket.get(), static_cast<short>(line.out.empty() ? POLLIN : POLLIN | POLLOUT), 0});
  }
}

void Switchboard::receive(Line& line) {
  detail::u8 block[16384];
  while (line.socket) {
    const ssize_t got = recv(line.socket.get(), block, sizeof block, MSG_DONTWAIT);
    if (got > 0) {
      detail::append(line.in, {block, static_cast<std::size_t>(got)});
    } else if (got < 0 && (errno == EAGAIN || errno == EINTR)) {
      break;
    } else {
      line.socket.close();
    }
  }

  while (line.in.size() >= sizeof(FrameHeader)) {
    ByteView rest = line.in;
    const auto header = detail::take_front<FrameHeader>(rest);
    using Type = FrameHeader::Type;
    if (header.type < Type::part || header.type > Type::lost || header.bytes > detail::kMaxFrameBytes) {
      line = {Descriptor()};  // These are not Scree's words. The PE finds the socket closed.
      return;
    }
    if (rest.size() < header.bytes) return;
    if (header.type == Type::part) line.parts.emplace_back(rest.begin(), rest.begin() + header.bytes);
    line.impatient = header.type == Type::overdue;
    failed_ |= header.type == Type::failed;
    lost_ |= header.type == Type::lost;
    line.in = Bytes(rest.begin() + header.bytes, rest.end());
  }
}

void Switchboard::transmit(Line& line) {
  if (!line.socket) line.out.clear();
  if (line.out.empty()) return;
  const ssize_t sent = send(line.socket.get(), line.out.data(), line.out.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (sent > 0) line.out.erase(line.out.begin(), line.out.begin() + sent);
  if (sent < 0 && errno == EPIPE) line.out.clear();
}

void Switchboard::tell_all(const Bytes& frames) {
  for (Line& line : lines_) detail::append(line.out, frames);
}

void Switchboard::serve() {
  for (Line& line : lines_) receive(line);
  while (std::all_of(lines_.begin(), lines_.end(), [](const Line& line) { return !line.parts.empty(); })) {
    Bytes frames;
    for (detail::u32 pe = 0; pe < lines_.size(); ++pe) {
      detail::append_frame(frames, FrameHeader::Type::part, pe, lines_[pe].parts.front());
      lines_[pe].parts.pop_front();
    }
    tell_all(frames);
  }
  name_absentee();
  for (Line& line : lines_) transmit(line);
}

void Switchboard::name_absentee() {
  const auto waits = [](const Line& line) { return line.impatient && !line.parts.empty(); };
  if (lost_ || std::none_of(lines_.begin(), lines_.end(), waits)) return;
  lost_ = true;
  const auto absent =
      std::find_if(lines_.begin(), lines_.end(), [](const Line& line) { return line.parts.empty(); });
  tell_of_end(absent - lines_.begin(), detail::kTooLate);
}

void Switchboard::report_end(std::size_t pe, const std::string& manner) {
  receive(lines_[pe]);  // It may have said more before it ended.
  lines_[pe].socket.close();
  tell_of_end(pe, manner);
}

void Switchboard::tell_of_end(std::size_t pe, const std::string& manner) {
  Bytes frame;
  detail::append_frame(frame, FrameHeader::Type::ended, static_cast<detail::u32>(pe),
                       detail::bytes_in(manner));
  tell_all(frame);
}

}  // namespace scree::run
