// Judges by a table's first lines which of its rows and columns are data.
#pragma once

#include "io/dialect.hpp"

namespace io {

/// Whether a cell says that it has no value: it is empty, or NA, NaN, null, ?, #N/A or the like.
bool is_missing(std::string_view cell);

struct PointColumns {
  /// `lines` has a number somewhere. With `has_header`, their first full row is the header whatever it holds.
  PointColumns(const std::vector<Line>& lines, const Dialect& dialect, bool has_header);

  /// Uses the columns with these names, or numbers from 1, and no others. Throws BadInput for an unknown one.
  void select(std::string_view path, const std::vector<std::string>& wanted);

  std::vector<std::string> names;  // Every column has one.
  std::vector<std::size_t> used;
  std::uint64_t first_line = 1;   // The data starts here.
  std::uint64_t title_lines = 0;  // So many lines are above it, the header included.
};

}  // namespace io
