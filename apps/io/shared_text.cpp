#include "io/shared_text.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "io/foreign_formats.hpp"

namespace io {
namespace {

bool ends_inside_quotes(std::string_view text, char separator) {
  if (separator == kBlanks || text.find('"') == std::string_view::npos) return false;
  std::size_t from = 0;
  for (std::size_t end = 0; (end = end_of_line(text, from, separator)) != std::string_view::npos;)
    from = end + 1;
  return text.find('\n', from) != std::string_view::npos;
}

}  // namespace

std::optional<std::uint64_t> common_file_size(scree::Runtime& rt, const std::string& path) {
  struct stat own {};
  const bool readable =
      path != "-" && stat(path.c_str(), &own) == 0 && S_ISREG(own.st_mode) && access(path.c_str(), R_OK) == 0;
  const struct stat first = rt.broadcast(own, 0);
  // Files such as those in /proc claim to be empty.
  const bool same = readable && own.st_size > 0 && own.st_size == first.st_size &&
                    own.st_mtim.tv_sec == first.st_mtim.tv_sec &&
                    own.st_mtim.tv_nsec == first.st_mtim.tv_nsec;
  if (rt.all_reduce(same ? 1 : 0, scree::Op::min) == 0) return std::nullopt;
  return own.st_size;
}

std::string read_exactly(const Descriptor& file, const std::string& path, std::uint64_t offset,
                         std::uint64_t bytes) {
  std::optional<std::string> text = file.read(bytes, static_cast<off_t>(offset));
  if (text && text->size() == bytes) return std::move(*text);
  throw app::BadInput(path + ": " + (text ? "the file shrank while it was read" : system_cause()));
}

SharedText::SharedText(scree::Runtime& rt, std::string path, ReadOptions options)
    : rt_(rt), path_(std::move(path)), options_(std::move(options)) {
  rt_.collectively([&] {
    if (rt_.pe() == 0) read_head();
  });
  const std::vector<char> member = rt_.all_gather(stream_ ? stream_->path() : "");
  path_.assign(member.begin(), member.end());
  const std::vector<char> head = rt_.all_gather(head_);
  head_.assign(head.begin(), head.end());
  head_is_whole_file_ = rt_.broadcast(stream_ended_, 0);
  open_on_every_pe();
}

void SharedText::read_head() {
  stream_ = std::make_unique<TextStream>(path_, options_.warn);
  fill(kHeadBytes);
  refuse_sequences(stream_->path(), undealt_);
  while (!stream_ended_ && undealt_.find('\n', kHeadBytes) == std::string::npos &&
         undealt_.size() < 2 * kMaxLineBytes)
    fill(2 * undealt_.size());
  head_ = undealt_.substr(0, stream_ended_ ? std::string::npos : undealt_.find('\n', kHeadBytes));
  // This refuses an overlong line before all PEs are sent it.
  for_each_line_of(stream_->path(), head_, 1, kBlanks, [](const Line& /*line*/) {});
}

void SharedText::refuse_for_lack_of(std::string_view what) const {
  if (head_.empty()) throw app::BadInput(path_ + ": the file is empty");
  head().back().refuse(head_is_whole_file_ ? "the file ends with no " : "the first MiB of the file has no ",
                       what);
}

void SharedText::fill(std::size_t bytes) {
  while (!stream_ended_ && undealt_.size() < bytes) stream_ended_ = !stream_->read(undealt_);
}

void SharedText::open_on_every_pe() {
  size_ = common_file_size(rt_, path_).value_or(0);
  if (size_ == 0 || !rt_.broadcast(stream_ && stream_->is_plain(), 0)) return;
  offset_ = rt_.broadcast(stream_ ? stream_->mark_bytes() : 0, 0);
  rt_.collectively([&] {
    file_ = scree::detail::open_input(path_);
    if (!file_) throw app::BadInput(path_ + ": " + system_cause());
  });
}

std::string SharedText::read_at(std::uint64_t offset, std::uint64_t bytes) const {
  return read_exactly(file_, path_, offset, std::min(bytes, size_ - offset));
}

/// Returns the first start of a line at or after `offset`. It gives up in a line that is too long, which its
/// PE will refuse.
std::uint64_t SharedText::next_line_start(std::uint64_t offset) const {
  constexpr std::uint64_t kStride = 4096;
  if (offset == offset_) return offset;
  std::uint64_t at = offset - 1;
  for (; at < size_ && at <= offset + kMaxLineBytes; at += kStride) {
    const std::string text = read_at(at, kStride + 1);  // One more byte may follow a CR.
    const std::size_t end = text.find_first_of("\r\n");
    if (end < kStride) return at + end + (text.compare(end, 2, "\r\n") == 0 ? 2 : 1);
  }
  return std::min(at, size_);
}

void SharedText::read_own_piece(char separator) {
  const std::uint64_t bytes =
      std::min<std::uint64_t>(options_.piece_bytes, (size_ - offset_) / rt_.n_pes() + 1);
  std::uint64_t end = 0;
  rt_.collectively([&] {
    const std::uint64_t begin = next_line_start(offset_ + bytes * rt_.pe());
    end = next_line_start(offset_ + bytes * (rt_.pe() + 1));
    piece_ = read_at(begin, end - begin);
    unify_line_ends(piece_);
  });
  if (rt_.all_reduce(int{ends_inside_quotes(piece_, separator)}, scree::Op::max) == 0) {
    offset_ = rt_.all_reduce(end, scree::Op::max);
    return;
  }

  // A piece starts at a line break in a quoted field. Only a reader that sees all the text can tell those.
  file_.close();
  undealt_.clear();
  stream_ended_ = false;
  rt_.collectively([&] {
    if (stream_) stream_->seek(offset_);
  });
}

/// Returns the size of each PE's piece at the start of `undealt_`.
std::vector<std::size_t> SharedText::cut_pieces(char separator) {
  const std::size_t n_pes = rt_.n_pes();
  fill(n_pes * options_.piece_bytes);
  const auto has_whole_line = [&] { return end_of_line(undealt_, 0, separator) != std::string::npos; };
  while (!stream_ended_ && !has_whole_line() && undealt_.size() <= kMaxLineBytes) fill(2 * undealt_.size());
  const bool takes_rest = stream_ended_ || !has_whole_line();

  const std::size_t turn = std::min(undealt_.size(), n_pes * options_.piece_bytes);
  std::vector<std::size_t> sizes(n_pes);
  for (std::size_t pe = 0, cut = 0; pe < n_pes; ++pe) {
    const std::size_t start = cut;
    while (cut < turn * (pe + 1) / n_pes) {
      const std::size_t end = end_of_line(undealt_, cut, separator);
      if (end == std::string::npos && !takes_rest) break;
      cut = end == std::string::npos ? undealt_.size() : end + 1;
    }
    sizes[pe] = cut - start;
  }
  return sizes;
}

void SharedText::deal_pieces(char separator) {
  std::vector<std::size_t> sizes(rt_.n_pes());
  rt_.collectively([&] {
    if (stream_) sizes = cut_pieces(separator);
  });
  const std::size_t total = std::accumulate(sizes.begin(), sizes.end(), std::size_t{0});
  const std::vector<char> piece = rt_.all_to_all(std::string_view(undealt_).substr(0, total), sizes);
  piece_.assign(piece.begin(), piece.end());
  undealt_.erase(0, total);
}

std::optional<std::uint64_t> SharedText::next_piece(char separator) {
  options_.progress(app::text("reading ", path_, ", line ", lines_.total() + 1));
  if (file_) read_own_piece(separator);
  if (!file_) deal_pieces(separator);
  if (rt_.all_reduce(piece_.size(), scree::Op::max) == 0) return std::nullopt;
  return lines_.add(rt_, count_line_ends(piece_)) + 1;
}

std::optional<std::vector<Line>> SharedText::next_turn(char separator) {
  const std::optional<std::uint64_t> top = next_piece(separator);
  if (!top) return std::nullopt;
  return rt_.collectively([&] { return lines_of(path_, piece_, *top, separator); });
}

std::optional<std::vector<Line>> SharedText::next_data(std::uint64_t first, char separator) {
  auto lines = next_turn(separator);
  if (lines) std::erase_if(*lines, [&](const Line& line) { return !sieve.keeps(line, first); });
  return lines;
}

}  // namespace io
