// Cuts a line of CSV into fields. Each reader decides for itself what to make of a misplaced quote.
#pragma once

#include <algorithm>
#include <string>

namespace scree::detail {

struct CsvField {
  std::string_view quoted;  // This lies between the quotes that open the field, if there are any.
  std::string_view bare;    // This is the rest. It starts with the quote if that is never closed.

  /// Takes a field and its separator from the front of `line`.
  template <class Separates>
  static CsvField take(std::string_view& line, const Separates& separates) {
    std::size_t close = line.starts_with('"') ? line.find('"', 1) : line.npos;
    while (close != line.npos && line.substr(close).starts_with("\"\"")) close = line.find('"', close + 2);
    const std::size_t start = close == line.npos ? 0 : close + 1;
    const std::size_t end = std::find_if(line.begin() + start, line.end(), separates) - line.begin();
    const CsvField field{start == 0 ? "" : line.substr(1, close - 1), line.substr(start, end - start)};
    line.remove_prefix(std::min(end + 1, line.size()));
    return field;
  }
};

/// Within a quoted field, two quotes stand for one.
inline std::string undoubled(std::string_view quoted) {
  std::string words(quoted);
  for (std::size_t at = 0; (at = words.find("\"\"", at)) != std::string::npos; ++at) words.erase(at, 1);
  return words;
}

}  // namespace scree::detail
