#include "io/text_stream.hpp"

#include <zlib.h>

#include "common/failure.hpp"

namespace io {
namespace {

using app::BadInput;
using namespace std::string_view_literals;

constexpr std::size_t kBlockBytes = 1 << 16;

struct Signature {
  std::string_view bytes;
  const char* name;
  std::size_t offset = 0;
};

constexpr std::string_view kGzipStart = "\x1f\x8b";
constexpr Signature kPackages[] = {{"PK\x03\x04", "a zip archive or a workbook"},
                                   {"1AY&SY", "compressed with bzip2", 4},
                                   {"\xfd\x37zXZ", "compressed with xz"},
                                   {"\x28\xb5\x2f\xfd", "compressed with zstd"},
                                   {kGzipStart, "compressed twice"},
                                   {"ustar\0"sv, "a tar archive", 257},
                                   {"ustar  \0"sv, "a tar archive", 257}};

}  // namespace

void unify_line_ends(std::string& text, std::size_t from, bool after_cr) {
  if (!after_cr && text.find('\r', from) == std::string::npos) return;
  std::size_t kept = from;
  for (const char c : std::string_view(text).substr(from)) {
    if (c != '\n' || !after_cr) text[kept++] = c == '\r' ? '\n' : c;
    after_cr = c == '\r';
  }
  text.resize(kept);
}

/// Calls inflate() itself, because gzread() drops whatever follows the last member without a word.
class TextStream::Gunzip {
 public:
  Gunzip(TextStream& source, std::string start) : source_(source), input_(std::move(start)) {
    constexpr int kGzipOnly = 16;
    if (inflateInit2(&state_, kGzipOnly + MAX_WBITS) != Z_OK) throw std::bad_alloc();
    point_at_input();
  }
  Gunzip(const Gunzip&) = delete;
  Gunzip& operator=(const Gunzip&) = delete;
  ~Gunzip() { inflateEnd(&state_); }

  std::string read() {
    std::string block(kBlockBytes, '\0');
    state_.next_out = reinterpret_cast<Bytef*>(block.data());
    state_.avail_out = kBlockBytes;
    while (state_.avail_out > 0) {
      if (state_.avail_in == 0) {
        input_ = source_.read_file();
        point_at_input();
      }
      if (between_members_ && state_.avail_in == 0) break;
      step();
    }
    block.resize(kBlockBytes - state_.avail_out);
    return block;
  }

 private:
  void point_at_input() {
    state_.next_in = reinterpret_cast<Bytef*>(input_.data());
    state_.avail_in = static_cast<uInt>(input_.size());
  }

  void step() {
    const int status = inflate(&state_, Z_NO_FLUSH);
    between_members_ = status == Z_STREAM_END;
    if (between_members_) {
      inflateReset(&state_);
    } else if (status == Z_BUF_ERROR) {
      throw BadInput(source_.path_ + ": the gzip data is truncated");
    } else if (status != Z_OK) {
      throw BadInput(source_.path_ +
                     ": the gzip data is damaged: " + (state_.msg ? state_.msg : zError(status)));
    }
  }

  TextStream& source_;
  std::string input_;
  z_stream state_{};
  bool between_members_ = false;
};

TextStream::TextStream(std::string path) : path_(std::move(path)), file_(scree::detail::open_input(path_)) {
  if (!file_) throw BadInput(path_ + ": " + system_cause());
  ahead_ = read_file();
  if (ahead_.starts_with(kGzipStart)) {
    gunzip_ = std::make_unique<Gunzip>(*this, std::move(ahead_));
    ahead_ = gunzip_->read();
  }

  encoding_ = scree::detail::Encoding::of(ahead_);
  if (encoding_.unit_bytes == 1) refuse_unless_text();
  ahead_.erase(0, mark_bytes());
}

TextStream::~TextStream() = default;

void TextStream::refuse_unless_text() const {
  for (const Signature& package : kPackages) {
    if (ahead_.size() >= package.offset &&
        ahead_.compare(package.offset, package.bytes.size(), package.bytes) == 0)
      throw BadInput(path_ + ": this is " + package.name + ", and only text or gzipped text can be read");
  }
  if (ahead_.find('\0') < ahead_.find_first_of("\r\n"))
    throw BadInput(path_ + ":1: a NUL byte: this is not text, or it is UTF-16 without a byte-order mark");
}

/// Returns a whole block unless the file ends, however a pipe's writer cuts it up.
std::string TextStream::read_file() {
  std::optional<std::string> block = file_.read(kBlockBytes);
  if (!block) throw BadInput(path_ + ": " + system_cause());
  return std::move(*block);
}

std::string TextStream::read_bytes() {
  if (!ahead_.empty()) return std::exchange(ahead_, {});
  return gunzip_ ? gunzip_->read() : read_file();
}

/// An empty block is the end.
std::string TextStream::decoded(const std::string& block) {
  constexpr std::size_t kLongestCharacter = 4;
  std::string_view rest = undecoded_ += block;
  const std::wstring characters = decode(rest, encoding_, false);
  if (rest.size() >= kLongestCharacter || (block.empty() && !rest.empty())) {
    throw BadInput(app::text(path_, ": the UTF-", 8 * encoding_.unit_bytes, " text ",
                             block.empty() ? "ends in the middle of a character" : "is damaged"));
  }
  undecoded_.erase(0, undecoded_.size() - rest.size());
  return scree::detail::to_utf8(characters);
}

bool TextStream::read(std::string& text) {
  const std::string bytes = read_bytes();
  const std::size_t from = text.size();
  text += encoding_.unit_bytes == 1 ? bytes : decoded(bytes);
  if (text.size() > from) unify_line_ends(text, from, std::exchange(after_cr_, text.back() == '\r'));
  return !bytes.empty();
}

void TextStream::seek(std::uint64_t offset) {
  if (lseek(file_.get(), static_cast<off_t>(offset), SEEK_SET) < 0)
    throw BadInput(path_ + ": " + system_cause());
  ahead_.clear();
  after_cr_ = false;
}

}  // namespace io
