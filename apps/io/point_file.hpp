// Reads a table of numbers as points, a row each.
#pragma once

#include "io/shared_text.hpp"

namespace io {

/// Holds this PE's share of a set of points.
struct Points {
  std::size_t dimensions = 0;
  std::vector<double> coordinates;  // They lie point after point.
  std::vector<std::uint64_t> rows;  // Each point has its number in the whole set, ascending from 1.
};

struct PointFile {
  static constexpr std::size_t kLinesListed = 10;

  Points points;  // Rows that were left out have a number too.
  std::vector<std::string> columns, columns_left_out;
  std::uint64_t rows_left_out = 0;            // These lacked a value.
  std::vector<std::uint64_t> lines_left_out;  // Only the first few are listed.
  std::uint64_t title_lines = 0;
};

struct PointFileOptions {
  std::vector<std::string> columns;  // They are names or numbers from 1; none means all with numbers.
  bool has_header = false;           // The first row is then a header even if it looks like data.
  ReadOptions reading;
};

/// Collective. Throws BadInput on every PE that names the first bad line.
PointFile read_points(scree::Runtime& rt, const std::string& path, const PointFileOptions& options);

}  // namespace io
