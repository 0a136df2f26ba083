// Defines lines of a file, which know where they are from.
#pragma once

#include <algorithm>
#include <functional>

#include "common/failure.hpp"

namespace io {

using scree::detail::excerpt;
using scree::detail::lower_case;

inline constexpr std::size_t kMaxLineBytes = 64 << 20;

/// This is the separator that stands for any run of spaces and tabs.
inline constexpr char kBlanks = ' ';

inline bool is_blank(char c) { return c == ' ' || c == '\t'; }
inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline std::string_view trimmed(std::string_view text) { return scree::detail::trimmed(text, is_blank); }

struct Line {
  std::string_view path, text;
  std::uint64_t number = 0;

  /// Throws BadInput that names the file and the line.
  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... cause) const {
    throw app::BadInput(app::text(path, ':', number, ": ", cause...));
  }

  /// Whether it starts with #, % or //. A spreadsheet's #N/A or #REF! is a value.
  bool is_comment() const;
  /// Whether that mark is part of a word, as in #tag.
  bool has_mark_in_word() const;
  /// Whether it has nothing but blanks and separators, which is what a spreadsheet makes of a blank line, or
  /// is a rule of dashes, or the "(2 rows)" that psql puts below a table.
  bool is_empty() const;
  bool has_content() const { return !is_empty() && !is_comment(); }
};

/// These say what became of a file's lines. A row with line breaks in quotes counts as one.
struct LineCounts {
  std::uint64_t data = 0, titles = 0, comments = 0, blanks = 0, repeated_headers = 0;
};

/// Tells the lines of data from the others, and counts each kind.
struct LineSieve {
  /// Whether the line is data from line `first` on.
  bool keeps(const Line& line, std::uint64_t first);
  /// Whether it is the header, perhaps after the byte-order mark of a file that was appended.
  bool is_header(const Line& line) const {
    return line.text == header || (line.text.starts_with("\xef\xbb\xbf") && line.text.substr(3) == header);
  }
  /// Collective. Returns the counts of the whole file.
  LineCounts total(scree::Runtime& rt) const;

  std::function<bool(const Line&)> is_comment = &Line::is_comment;
  std::string_view header;  // Files that were joined have it again.
  LineCounts counts;        // The reader sets `titles` on every PE. Those lines are among `data` here.
};

/// Counts lines of some kind, and remembers the first.
struct Occurrences {
  std::uint64_t count = 0, first = UINT64_MAX, last = 0;

  void add(const Line& line) {
    count += std::exchange(last, line.number) != line.number ? 1 : 0;
    first = std::min(first, line.number);
  }
  /// Collective.
  Occurrences of_all(scree::Runtime& rt) const {
    return {rt.all_reduce(count, scree::Op::sum), rt.all_reduce(first, scree::Op::min)};
  }
};

/// These are the guesses that a user should know of. They are told only if the file is read in the end.
struct Doubts {
  std::vector<std::string> findings;

  template <class... Parts>
  void add(const Line& line, const Parts&... parts) {
    const std::string finding = app::text(line.path, ':', line.number, ": ", parts...);
    if (std::find(findings.begin(), findings.end(), finding) == findings.end()) findings.push_back(finding);
  }
  void add(const Doubts& more) {
    findings.insert(findings.end(), more.findings.begin(), more.findings.end());
  }
};

/// Whether the text starts with what a spreadsheet shows for a formula that failed.
bool starts_with_spreadsheet_error(std::string_view text);

/// Returns the number of the line that ends the preamble of a TNTP, DL or ARFF file, and 0 for other files.
std::uint64_t end_of_preamble(const std::vector<Line>& lines);

/// Returns the index of the LF that ends the line at `from`, or npos. With a separator other than kBlanks, a
/// line goes on through line breaks in quoted fields.
std::size_t end_of_line(std::string_view text, std::size_t from, char separator);

std::uint64_t count_line_ends(std::string_view text);

struct NoShortcut {
  std::size_t operator()(std::string_view /*rest*/, std::uint64_t /*number*/) const { return 0; }
};

/// Cuts `text`, whose first line has the number `first`, as end_of_line() does.
/// `shortcut(rest, number)` has the first try at each line. It returns the line's length if it has dealt with
/// it, and otherwise 0.
template <class Visit, class Shortcut = NoShortcut>
void for_each_line_of(std::string_view path, std::string_view text, std::uint64_t first, char separator,
                      const Visit& visit, const Shortcut& shortcut = {}) {
  const bool has_quotes = separator != kBlanks && text.find('"') != std::string_view::npos;
  for (std::size_t from = 0; from < text.size();) {
    if (const std::size_t length = shortcut(text.substr(from), first); length != 0) {
      ++first;
      from += length + 1;
      continue;
    }
    const std::size_t end = has_quotes ? end_of_line(text, from, separator) : text.find('\n', from);
    const Line line{path, text.substr(from, end - from), first};
    if (line.text.size() > kMaxLineBytes)
      line.refuse("the line, or a quoted field, is longer than ", kMaxLineBytes >> 20, " MiB");
    visit(line);
    first += 1 + (has_quotes ? std::count(line.text.begin(), line.text.end(), '\n') : 0);
    from += line.text.size() + 1;
  }
}

std::vector<Line> lines_of(std::string_view path, std::string_view text, std::uint64_t first, char separator);

}  // namespace io
