// Reads a table of numbers as points, a row each.
#pragma once

#include "io/table.hpp"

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
  LineCounts lines;
};

struct PointFileOptions {
  TableOptions table;
  ReadOptions reading;
};

/// Collective. Throws BadInput on every PE that names the first bad line.
PointFile read_points(scree::Runtime& rt, const std::string& path, const PointFileOptions& options);

}  // namespace io
