// Joins a job that scree-run started; launcher_protocol.hpp describes the exchange.
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <cerrno>
#include <csignal>
#include <mutex>

#include "host/base/bytes.hpp"
#include "host/base/text.hpp"
#include "host/bootstrap/launcher_protocol.hpp"
#include "host/bootstrap/rendezvous.hpp"

namespace scree::detail {
namespace {

/// Holds the news of PEs that have ended. The socket belongs to the process, whose Runtimes may follow each
/// other or overlap, so one of them reads at a time and keeps here what it hears.
struct Tidings {
  std::mutex reading;
  std::vector<std::pair<u32, std::string>> ended;
};

/// It is never destroyed, because proxies may outlive static destructors.
Tidings& tidings() {
  static auto* shared = new Tidings;
  return *shared;
}

class LauncherRendezvous final : public Rendezvous {
 public:
  LauncherRendezvous(u32 pe, u32 n_pes, int socket) : Rendezvous(pe, n_pes), socket_(socket) {}

  std::vector<Bytes> all_gather(ByteView mine) override {
    const std::lock_guard lock(tidings().reading);
    if (!tidings().ended.empty()) throw_absent();
    write_frame(FrameHeader::Type::part, mine);
    if (!readable_within(patience)) {
      write_frame(FrameHeader::Type::overdue, {});
      if (!readable_within(std::chrono::seconds(5))) throw Error("scree-run does not answer");
    }

    std::vector<Bytes> parts;
    while (parts.size() < n_pes) {
      auto [header, body] = read_frame();
      if (header.type == FrameHeader::Type::ended) {
        tidings().ended.emplace_back(header.pe, string_from(body));
        throw_absent();
      }
      parts.push_back(std::move(body));
    }
    return parts;
  }

  std::optional<std::pair<u32, std::string>> ended_pe() override {
    const std::unique_lock lock(tidings().reading, std::try_to_lock);
    if (!lock) return std::nullopt;
    if (!broken_ && readable_within({})) {
      // The launcher's children are killed when it dies. A PE behind a wrapper script has to kill itself.
      if (char next = 0; recv(socket_, &next, 1, MSG_PEEK) <= 0) std::raise(SIGKILL);
      broken_ = true;  // It stays so if read_frame throws.
      const auto [header, body] = read_frame();
      broken_ = false;
      if (header.type == FrameHeader::Type::ended) tidings().ended.emplace_back(header.pe, string_from(body));
    }
    if (reported_ == tidings().ended.size()) return std::nullopt;
    return tidings().ended[reported_++];
  }

  void report_failure(bool lost) override {
    try {
      write_frame(lost ? FrameHeader::Type::lost : FrameHeader::Type::failed, {});
    } catch (const Error&) {  // The launcher has ended, which may be the very failure.
    }
  }

 private:
  [[noreturn]] static void throw_absent() {
    const auto& [absent, manner] = tidings().ended.front();
    throw Error(text("PE ", absent, " did not join the job: ", manner));
  }

  /// Waits in short slices, so that time in which the whole job is suspended does not count.
  bool readable_within(Clock::duration time) const {
    constexpr std::chrono::milliseconds kSlice(100);
    pollfd request{socket_, POLLIN, 0};
    while (time > Clock::duration::zero() && request.revents == 0) {
      const Clock::time_point start = Clock::now();
      poll(&request, 1, kSlice.count());
      time -= std::min<Clock::duration>(Clock::now() - start, kSlice);
    }
    return poll(&request, 1, 0) > 0;
  }

  void write_frame(FrameHeader::Type type, ByteView body) const {
    Bytes frame;
    append_frame(frame, type, pe, body);
    transfer(frame.size(), [&](std::size_t done) {
      return send(socket_, &frame[done], frame.size() - done, MSG_NOSIGNAL);
    });
  }

  template <class Io>
  static void transfer(std::size_t bytes, Io io) {
    for (std::size_t done = 0; done < bytes;) {
      const ssize_t moved = io(done);
      if (moved < 0 && errno == EINTR) continue;
      if (moved <= 0) throw Error("the connection to scree-run has ended");
      done += static_cast<std::size_t>(moved);
    }
  }

  Bytes read(std::size_t bytes) const {
    Bytes data(bytes);
    transfer(bytes, [&](std::size_t done) { return recv(socket_, &data[done], bytes - done, 0); });
    return data;
  }

  std::pair<FrameHeader, Bytes> read_frame() const {
    const auto header = read_as<FrameHeader>(read(sizeof(FrameHeader)));
    const bool known = header.type == FrameHeader::Type::part || header.type == FrameHeader::Type::ended;
    if (!known || header.pe >= n_pes || header.bytes > kMaxFrameBytes) {
      throw Error("scree-run sent something unexpected; it may be from another version of Scree");
    }
    return {header, read(header.bytes)};
  }

  int socket_;
  bool broken_ = false;
  std::size_t reported_ = 0;  // ended_pe() has returned this many entries of Tidings::ended.
};

}  // namespace

std::unique_ptr<Rendezvous> launcher_rendezvous() {
  const auto socket = static_cast<int>(number_from_environment(kLauncherSocketVariable).value_or(0));
  const u32 pe = number_from_environment("SCREE_PE").value_or(0),
            n_pes = number_from_environment("SCREE_N_PES").value_or(0);
  if (pe >= n_pes) throw Error("SCREE_PE and SCREE_N_PES are not as scree-run set them");
  struct stat status {};
  if (fstat(socket, &status) != 0 || !S_ISSOCK(status.st_mode)) {
    throw Error(text("the socket to scree-run (", kLauncherSocketVariable, "=", socket,
                     ") is not open; a program that starts a PE must let it inherit that descriptor"));
  }
  return std::make_unique<LauncherRendezvous>(pe, n_pes, socket);
}

}  // namespace scree::detail
