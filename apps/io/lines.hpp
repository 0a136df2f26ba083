// Defines lines of a file, which know where they are from.
#pragma once

#include <algorithm>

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
  /// Whether it has nothing but blanks and separators, which is what a spreadsheet makes of a blank line.
  bool is_empty() const;
  bool has_content() const { return !is_empty() && !is_comment(); }
};

/// Whether the text starts with what a spreadsheet shows for a formula that failed.
bool starts_with_spreadsheet_error(std::string_view text);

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
