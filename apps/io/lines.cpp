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

bool Line::has_mark_in_word() const {
  const std::string_view start = trimmed(text);
  const std::size_t after = start.starts_with('/') ? 2 : 1;
  if (!is_comment() || start.size() <= after) return false;
  const auto next = static_cast<unsigned char>(start[after]);
  return std::isalnum(next) != 0 || next == '_' || next >= 0x80;
}

bool Line::is_empty() const {
  if (!text.empty() && is_digit(text[0])) return false;
  if (text.starts_with('('))
    return text.size() > 2 && is_digit(text[1]) &&
           (text.substr(std::min(text.find(' '), text.size())) == " rows)" || text == "(1 row)");
  const bool is_rule = text.find_first_not_of("-=+|: \t") == std::string_view::npos &&
                       (text.find("---") != std::string_view::npos || text.starts_with("==="));
  return is_rule || text.find_first_not_of(" \t,;|\"") == std::string_view::npos;
}

bool LineSieve::keeps(const Line& line, std::uint64_t first) {
  const bool repeats = line.number >= first && is_header(line);
  std::uint64_t& count = line.is_empty()    ? counts.blanks
                         : is_comment(line) ? counts.comments
                         : repeats          ? counts.repeated_headers
                                            : counts.data;
  ++count;
  return &count == &counts.data && line.number >= first;
}

LineCounts LineSieve::total(scree::Runtime& rt) const {
  const auto sum = [&](std::uint64_t part) { return rt.all_reduce(part, scree::Op::sum); };
  return {sum(counts.data) - counts.titles, counts.titles, sum(counts.comments), sum(counts.blanks),
          sum(counts.repeated_headers)};
}

std::uint64_t end_of_preamble(const std::vector<Line>& lines) {
  constexpr std::string_view kMarks[][2] = {
      {"<number", "<end of metadata>"}, {"dl", "data:"}, {"@relation", "@data"}};
  const auto top = std::find_if(lines.begin(), lines.end(), std::mem_fn(&Line::has_content));
  const std::string_view first = top != lines.end() ? trimmed(top->text) : "";
  const std::string word = lower_case(first.substr(0, first.find_first_of(" \t,")));
  for (const auto& [start, end] : kMarks) {
    for (auto line = top; word == start && line != lines.end(); ++line) {
      if (lower_case(trimmed(line->text)).ends_with(end)) return line->number;
    }
  }
  return 0;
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
