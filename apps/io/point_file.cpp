#include "io/point_file.hpp"

#include <algorithm>
#include <cmath>

#include "io/point_columns.hpp"

namespace io {
namespace {

PointColumns find_columns(const SharedText& text, const Dialect& dialect, const PointFileOptions& options) {
  const std::vector<Line> head = text.head(dialect.separator);
  Fields cells;
  const bool has_numbers = std::any_of(head.begin(), head.end(), [&](const Line& line) {
    return line.has_content() && dialect.try_split(line.text, cells) &&
           std::any_of(cells.begin(), cells.end(), is_number);
  });
  if (!has_numbers) text.refuse_for_lack_of("row of numbers");

  PointColumns columns(head, dialect, options.has_header);
  if (!options.columns.empty()) columns.select(text.path(), options.columns);
  if (columns.used.empty()) text.refuse_for_lack_of("column of numbers");
  return columns;
}

/// Appends a row's coordinates, or returns false if one of them is missing.
bool parse_row(const Line& line, const Dialect& dialect, const PointColumns& columns, Fields& cells,
               std::vector<double>& coordinates) {
  // Squares of differences, and sums of those, stay finite.
  constexpr double kLargest = 1e100;
  dialect.split(line, cells);
  if (cells.size() > columns.names.size())
    line.refuse(cells.size(), " fields, but the table has ", columns.names.size(), " columns");
  cells.resize(columns.names.size());

  const std::size_t start = coordinates.size();
  for (const std::size_t k : columns.used) {
    if (is_missing(cells[k])) continue;
    coordinates.push_back(dialect.number(line, cells[k], columns.names[k]));
    if (std::abs(coordinates.back()) > kLargest)
      line.refuse(columns.names[k], " is ", cells[k], ", beyond the limit of ", kLargest);
  }
  const bool complete = coordinates.size() == start + columns.used.size();
  if (!complete) coordinates.resize(start);
  return complete;
}

void read_rows(scree::Runtime& rt, SharedText& text, const Dialect& dialect, const PointColumns& columns,
               PointFile& file) {
  Fields cells;
  app::Tally rows;
  while (const auto lines = text.next_data(columns.first_line, dialect.separator)) {
    std::uint64_t row = rows.add(rt, lines->size());
    rt.collectively([&] {
      for (const Line& line : *lines) {
        ++row;
        if (parse_row(line, dialect, columns, cells, file.points.coordinates)) {
          file.points.rows.push_back(row);
        } else if (++file.rows_left_out <= PointFile::kLinesListed) {
          file.lines_left_out.push_back(line.number);
        }
      }
    });
  }

  file.rows_left_out = rt.all_reduce(file.rows_left_out, scree::Op::sum);
  file.lines_left_out = rt.all_gather(file.lines_left_out);
  std::sort(file.lines_left_out.begin(), file.lines_left_out.end());
  file.lines_left_out.resize(std::min(file.lines_left_out.size(), PointFile::kLinesListed));
  if (file.rows_left_out == rows.total())
    Line{text.path(), {}, columns.first_line}.refuse(
        "no row from here on has a value in every column of numbers; choose some with --columns");
}

}  // namespace

PointFile read_points(scree::Runtime& rt, const std::string& path, const PointFileOptions& options) {
  SharedText text(rt, path, options.reading);
  const Dialect dialect = Dialect::guess(text.head());
  const PointColumns columns = find_columns(text, dialect, options);

  PointFile file;
  file.title_lines = columns.title_lines;
  file.points.dimensions = columns.used.size();
  std::vector<bool> is_used(columns.names.size());
  for (const std::size_t k : columns.used) {
    file.columns.push_back(columns.names[k]);
    is_used[k] = true;
  }
  for (std::size_t k = 0; k < columns.names.size(); ++k) {
    if (!is_used[k]) file.columns_left_out.push_back(columns.names[k]);
  }
  read_rows(rt, text, dialect, columns, file);
  return file;
}

}  // namespace io
