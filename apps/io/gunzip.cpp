// Undoes gzip with zlib's gzread(), which checks each member's CRC.
//
// gzread() takes its input from a descriptor, so a thread sends it the layer beneath through a socket. It
// also stops without a word at bytes that start no member. So the thread sends one more member at the end,
// whose text comes out only if all bytes before it were read.
#include <sys/socket.h>
#include <zlib.h>

#include <algorithm>
#include <future>
#include <utility>

#include "io/unpacking.hpp"
#include "runtime/system/descriptor.hpp"

namespace io {
namespace {

using namespace std::string_view_literals;
using scree::detail::Descriptor;

constexpr std::string_view kEndText = "\0the end\0"sv;
constexpr std::string_view kEndMember =
    "\x1f\x8b\x08\x00\x00\x00\x00\x00\x02\x03\x63\x28\xc9\x48\x55"
    "\x48\xcd\x4b\x61\x00\x00\x13\x77\x92\xa0\x09\x00\x00\x00"sv;

/// Each member of a BGZF file has this field at offset 12, and an empty member ends the file.
constexpr std::string_view kBgzfField = "BC\x02\0"sv, kBgzfEnd = "BC\x02\0\x1b\0\x03\0\0\0\0\0\0\0\0\0"sv;

/// Returns false if the reader has gone.
bool send_all(const Descriptor& socket, std::string_view bytes) {
  for (ssize_t sent = 0; !bytes.empty(); bytes.remove_prefix(sent)) {
    sent = TEMP_FAILURE_RETRY(send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL));
    if (sent < 0) return false;
  }
  return true;
}

/// Returns the last bytes of the file.
std::string feed(ByteSource& packed, const Descriptor& socket) {
  std::string tail;
  for (std::string block; !(block = packed.read()).empty() && send_all(socket, block);) {
    tail.append(block, block.size() - std::min(block.size(), kBgzfEnd.size()));
    tail.erase(0, tail.size() - std::min(tail.size(), kBgzfEnd.size()));
  }
  send_all(socket, kEndMember);
  return tail;
}

class Gunzip : public ByteSource {
 public:
  explicit Gunzip(std::unique_ptr<ByteSource> packed)
      : ByteSource(packed->path(), packed->origin()), packed_(std::move(packed)) {
    is_bgzf_ = packed_->peek().substr(0, 16).find(kBgzfField, 12) == 12;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) refuse(scree::detail::system_cause());
    Descriptor near(ends[0]), far(ends[1]);
    file_.reset(gzdopen(fcntl(near.get(), F_DUPFD_CLOEXEC, 0), "rb"));
    if (!file_) refuse(scree::detail::system_cause());
    gzbuffer(file_.get(), kBlockBytes / 2);  // zlib then inflates straight into a block.
    socket_ = std::move(near);
    feeder_ = std::async(std::launch::async, [this, far = std::move(far)]() mutable {
      return feed(*packed_, Descriptor(std::move(far)));
    });
  }

 private:
  /// Holds one block back, because the last two may have parts of kEndText.
  std::string read_block() override {
    while (file_) {
      std::string block(kBlockBytes, '\0');
      block.resize(std::max(0, gzread(file_.get(), block.data(), kBlockBytes)));
      if (block.size() < kBlockBytes) {
        held_ += block;
        finish();
      } else if (held_.swap(block); !block.empty()) {
        return block;
      }
    }
    return std::exchange(held_, {});
  }

  void finish() {
    int status = Z_OK;
    gzerror(file_.get(), &status);
    file_.reset();
    // The layers beneath make their checks at their end, and their errors come first.
    while (status == Z_OK && !socket_.read(kBlockBytes).value_or("").empty()) continue;
    socket_.close();
    const std::string tail = feeder_.get();
    if (status != Z_OK) refuse("the gzip data is truncated or damaged");

    if (held_.ends_with(kEndText)) {
      held_.resize(held_.size() - kEndText.size());
    } else if (tail.find_first_not_of('\0') != std::string::npos) {  // tar may pad its output with zeros.
      note("the bytes after the end of the gzip data were not read");
    }
    if (is_bgzf_ && tail != kBgzfEnd) note("this BGZF file lacks its end block, so it may be truncated");
  }

  std::unique_ptr<ByteSource> packed_;
  // It waits for the thread, which ends once the next two have been closed.
  std::future<std::string> feeder_;
  Descriptor socket_;
  scree::detail::Handle<gzFile_s, gzclose> file_;
  std::string held_;
  bool is_bgzf_ = false;
};

}  // namespace

std::unique_ptr<ByteSource> open_gzip(std::unique_ptr<ByteSource> packed) {
  return std::make_unique<Gunzip>(std::move(packed));
}

}  // namespace io
