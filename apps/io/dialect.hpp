// Defines how a file separates its fields and writes its numbers.
#pragma once

#include "io/lines.hpp"

namespace io {

using Fields = std::vector<std::string_view>;

/// Reads a whole number below 2^64. 7.0 and 1e+05 count too, where no digit can have been rounded away.
std::optional<std::uint64_t> to_whole(std::string_view field);

/// Whether it is a finite number in some dialect.
bool is_number(std::string_view field);
/// Whether it says that it has no value: it is empty, or NA, NaN, null, ?, #N/A or the like.
bool is_missing(std::string_view field);
inline bool is_word(std::string_view field) { return !is_number(field) && !is_missing(field); }
/// Whether it is a word that has a letter, or is like 10.0.0.1. Others, such as "(1," or "->", are more
/// likely a sign of another format.
bool is_name(std::string_view field);

/// Cuts off a comment that follows the two vertices of an edge.
void drop_comment(Fields& fields);

struct Dialect {
  char separator = kBlanks;
  bool decimal_comma = false;  // It decides how 1,234 and 1.234 are read; other numbers are clear.

  /// Returns the dialect that splits a header and its rows alike, or else the one in which the lines have the
  /// most numbers, and at a tie the one that splits most lines.
  static Dialect guess(const std::vector<Line>& lines, std::optional<char> given);

  /// Strips blanks and quotes from the fields, and leaves out empty ones at the end. A dictionary is one
  /// field. False if a quote is misplaced.
  bool try_split(std::string_view text, Fields& fields) const;
  /// Splits likewise, but refuses the line if a quote is misplaced.
  void split(const Line& line, Fields& fields) const;

  /// Refuses the line unless the field is a finite number. `what` says in the message which field it is.
  double number(const Line& line, std::string_view field, std::string_view what) const;
};

}  // namespace io
