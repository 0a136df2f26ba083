// Defines a text file that the PEs of a job read together.
#pragma once

#include "common/exchange.hpp"
#include "common/progress.hpp"
#include "io/lines.hpp"
#include "io/text_stream.hpp"

namespace io {

struct ReadOptions {
  app::Progress progress = app::ignore_progress;
  std::size_t piece_bytes = 1 << 20;  // A PE takes on so much in one turn.
  app::Warn warn = app::warn_on_stderr;
};

/// Collective. Returns the size of the file, if it is a regular one that every PE can read. A path may mean
/// another file on each PE: /dev/stdin does, and so may one on a machine's own disk.
std::optional<std::uint64_t> common_file_size(scree::Runtime& rt, const std::string& path);

/// Throws BadInput unless the file has all these bytes.
std::string read_exactly(const Descriptor& file, const std::string& path, std::uint64_t offset,
                         std::uint64_t bytes);

/// In each turn the PEs take the next pieces of whole lines, PE 0 the first. They read a plain file
/// themselves if all of them can see it. Otherwise PE 0 reads, and deals out the pieces.
class SharedText {
 public:
  static constexpr std::size_t kHeadBytes = 1 << 20;

  /// Collective.
  SharedText(scree::Runtime& rt, std::string path, ReadOptions options);

  /// For an archive, this is ARCHIVE/MEMBER.
  const std::string& path() const { return path_; }

  /// Returns the lines that start in the first kHeadBytes or so. Every PE has them, and so comes to the same
  /// view of the file's format. For `separator`, see end_of_line().
  std::vector<Line> head(char separator = kBlanks) const { return lines_of(path_, head_, 1, separator); }
  bool head_is_whole_file() const { return head_is_whole_file_; }
  /// Throws BadInput for a head that has no `what`.
  [[noreturn]] void refuse_for_lack_of(std::string_view what) const;

  /// Collective. Returns this PE's lines of the next turn, which last until the next call, or nothing at the
  /// end. The first turn starts at line 1.
  std::optional<std::vector<Line>> next_turn(char separator = kBlanks);

  /// Collective. Does the same, but keeps only the lines that `sieve` does, from line `first` on.
  std::optional<std::vector<Line>> next_data(std::uint64_t first, char separator);
  /// Collective. Calls `visit` for all of those. The file's first refused line ends it on all PEs.
  /// For `shortcut`, see for_each_line_of(); it is given the lines before `first` too.
  template <class Visit, class Shortcut = NoShortcut>
  void for_each_line(std::uint64_t first, char separator, const Visit& visit, const Shortcut& shortcut = {}) {
    const auto visit_data = [&](const Line& line) {
      if (sieve.keeps(line, first)) visit(line);
    };
    const auto take_data = [&](std::string_view rest, std::uint64_t number) {
      const std::size_t length = shortcut(rest, number);
      sieve.counts.data += length != 0 ? 1 : 0;
      return length;
    };
    while (const std::optional<std::uint64_t> top = next_piece(separator))
      rt_.collectively([&] { for_each_line_of(path_, piece_, *top, separator, visit_data, take_data); });
  }

  LineSieve sieve;

 private:
  /// Collective. Fills `piece_` and returns the number of its first line, or nothing at the end.
  std::optional<std::uint64_t> next_piece(char separator);
  void read_head();
  void open_on_every_pe();
  void fill(std::size_t bytes);
  std::string read_at(std::uint64_t offset, std::uint64_t bytes) const;
  std::uint64_t next_line_start(std::uint64_t offset) const;
  void read_own_piece(char separator);
  std::vector<std::size_t> cut_pieces(char separator);
  void deal_pieces(char separator);

  scree::Runtime& rt_;
  std::string path_;
  ReadOptions options_;
  std::string head_, piece_;
  bool head_is_whole_file_ = false;
  app::Tally lines_;

  // Only PE 0 uses these.
  std::unique_ptr<TextStream> stream_;
  std::string undealt_;
  bool stream_ended_ = false;

  // These are used while the PEs read for themselves.
  Descriptor file_;
  std::uint64_t offset_ = 0, size_ = 0;
};

}  // namespace io
