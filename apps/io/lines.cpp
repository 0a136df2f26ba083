#include "io/lines.hpp"

#include <algorithm>

namespace io {

bool starts_with_spreadsheet_error(std::string_view text) {
  constexpr std::string_view kErrors[] = {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"};
  return std::any_of(std::begin(kErrors), std::end(kErrors),
                     [&](std::string_view error) { return text.starts_with(error); });
}

bool Line::is_comment() const {
  const std::string_view start = trimmed(text);
  if (start.starts_with('#')) return !starts_with_spreadsheet_error(start);
  return start.starts_with('%') || start.starts_with("//");
}

bool Line::is_empty() const {
  return std::all_of(text.begin(), text.end(),
                     [](char c) { return is_blank(c) || c == ',' || c == ';' || c == '|' || c == '"'; });
}

std::size_t end_of_line(std::string_view text, std::size_t from, char separator) {
  const std::size_t end = text.find('\n', from);
  const Line first{{}, text.substr(from, end - from)};
  if (separator == kBlanks || first.text.find('"') == std::string_view::npos || first.is_comment())
    return end;

  // A quote opens a field only at its start, so the one in 5" is an ordinary character. The second of two
  // quotes in a row opens the field again.
  bool quoted = false, may_open = true;
  for (std::size_t at = from; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"' && (quoted || may_open)) {
      quoted = !quoted;
    } else if (!quoted) {
      if (c == '\n') return at;
      may_open = c == separator || (may_open && is_blank(c));
    }
  }
  return std::string_view::npos;
}

/// Counts in bytes, many of which fit a vector register, where std::count would widen each to 64 bits.
std::uint64_t count_line_ends(std::string_view text) {
  constexpr std::size_t kStride = 240;
  std::uint64_t total = 0;
  for (std::size_t at = 0; at < text.size(); at += kStride) {
    std::uint8_t part = 0;
    for (const char c : text.substr(at, kStride)) part += c == '\n' ? 1 : 0;
    total += part;
  }
  return total;
}

std::vector<Line> lines_of(std::string_view path, std::string_view text, std::uint64_t first,
                           char separator) {
  std::vector<Line> lines;
  lines.reserve(count_line_ends(text) + 1);
  for_each_line_of(path, text, first, separator, [&](const Line& line) { lines.push_back(line); });
  return lines;
}

}  // namespace io
