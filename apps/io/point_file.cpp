#include "io/point_file.hpp"

#include <algorithm>
#include <cmath>

namespace io {
namespace {

constexpr const char* kHowToChoose = "; choose with --columns";

/// A column of words may hold coordinates all the same, as in "[1.5", "$12" or "5 cm".
void doubt_left_out(Table& table, std::size_t k, bool has_seen_all) {
  const Column& column = table.columns[k];
  const auto row =
      std::find_if(table.rows.begin(), table.rows.end(), [&](const Row& any) { return is_word(any[k]); });
  if (row == table.rows.end()) {
    if (!has_seen_all)
      table.doubt(excerpt(column.name), " is left out, as it is empty in the first MiB", kHowToChoose);
    return;
  }
  const std::string_view cell = (*row)[k];
  const std::string_view inside = trimmed(cell.substr(std::min(cell.find_first_not_of("([{"), cell.size())));
  if (is_number(inside) && column.numbers == 0)
    row->line.refuse(
        excerpt(cell),
        " has a bracket before its number; remove the brackets with tr -d '[]()', or choose with --columns");

  const bool is_date =
      std::count(cell.begin(), cell.end(), '-') >= 2 || std::count(cell.begin(), cell.end(), '/') == 2;
  const bool is_label = cell[0] == '#' || (std::isalpha(static_cast<unsigned char>(cell[0])) != 0 &&
                                           cell.find_first_of("(.") == std::string_view::npos);
  if (column.numbers > 0 || (std::any_of(cell.begin(), cell.end(), is_digit) && !is_date && !is_label))
    table.doubts.add(row->line, excerpt(column.name), " is left out, as it has words such as ", excerpt(cell),
                     kHowToChoose);
}

/// Whether the first column, which has numbers, seems to tell the rows apart though no name says so. A few
/// coordinates may well be distinct whole numbers, so the column must also be unlike another one.
bool starts_with_ids(const Table& table) {
  const std::size_t k = table.row_names, width = table.columns.size();
  const Row& top = table.rows[0];
  const bool is_embedding =
      width > 2 && top.size() == 2 && to_whole(top[1]) == width - 1;  // It starts with N D.
  if (is_embedding || table.counts_up(k)) return true;
  if (!table.is_whole(k) || !table.is_distinct(k)) return false;
  if (is_among(lower_case(table.columns[k].name), "no nr *_no *_nr *_num *_key *code *number")) return true;
  if (width < 3 || table.rows.size() < (table.header.empty() ? 4U : 20U)) return false;
  for (std::size_t other = k + 1; other < width; ++other) {
    if (table.columns[other].is_numeric() && !(table.is_whole(other) && table.is_distinct(other)))
      return true;
  }
  return false;
}

/// Returns the columns of numbers, without those that label the rows, unless there are no others.
std::vector<std::size_t> choose_columns(Table& table, bool has_seen_all) {
  std::vector<std::size_t> used, labels;
  for (std::size_t k = 0; k < table.columns.size(); ++k) {
    const Column& column = table.columns[k];
    if (!column.is_numeric()) {
      if (k >= table.row_names) doubt_left_out(table, k, has_seen_all);
      continue;
    }
    const bool is_id = (is_among(column.key, "id index idx row rowid rownames level0") ||
                        is_among(column.name, "*ID *Id *_id *.id") || column.name.ends_with(" id")) &&
                       table.is_whole(k);
    const bool is_text = k < table.header.size() && declares_text(table.header[k]);
    // A comment such as "# row vectors" may be prose, so the numbers must bear it out.
    const bool may_be_prose = table.header_is_comment && !(table.columns.size() > 2 && table.counts_up(k, 2));
    if (k < table.row_names || is_text || (is_id && !may_be_prose && table.is_distinct(k))) {
      labels.push_back(k);
      continue;
    }
    used.push_back(k);
    const bool is_class = is_among(column.key, "label class target cluster") && table.is_whole(k);
    if (table.columns.size() > 1 && (is_id || is_class || (k == table.row_names && starts_with_ids(table))))
      table.doubt(excerpt(column.name), " is taken for a coordinate, though it looks like a label",
                  kHowToChoose);
  }
  return used.empty() ? labels : used;
}

bool is_total(std::string_view label) {
  return !label.empty() && !is_digit(label.back()) &&
         is_among(key_of(label), "total totals grandtotal subtotal all overall sum mean average");
}

/// Appends a row's coordinates, or returns false if one of them is missing.
bool parse_row(const Line& line, const Table& table, const std::vector<std::size_t>& used, Fields& cells,
               std::vector<double>& coordinates) {
  // Squares of differences, and sums of those, stay finite.
  constexpr double kLargest = 1e100;
  table.dialect.split(line, cells);
  if (cells.size() > table.columns.size())
    line.refuse(cells.size(), " fields, but the table has ", table.columns.size(), " columns");
  cells.resize(table.columns.size());

  const std::size_t start = coordinates.size();
  for (const std::size_t k : used) {
    if (is_missing(cells[k])) continue;
    coordinates.push_back(table.dialect.number(line, cells[k], table.columns[k].name));
    if (std::abs(coordinates.back()) > kLargest)
      line.refuse(table.columns[k].name, " is ", cells[k], ", beyond the limit of ", kLargest);
  }
  const bool complete = coordinates.size() == start + used.size();
  if (!complete) coordinates.resize(start);
  return complete;
}

void read_rows(scree::Runtime& rt, SharedText& text, Table& table, const std::vector<std::size_t>& used,
               PointFile& file) {
  Fields cells;
  app::Tally rows;
  Occurrences totals;
  while (const auto lines = text.next_data(table.first_line, table.dialect.separator)) {
    std::uint64_t row = rows.add(rt, lines->size());
    rt.collectively([&] {
      for (const Line& line : *lines) {
        ++row;
        if (parse_row(line, table, used, cells, file.points.coordinates)) {
          file.points.rows.push_back(row);
          if (is_total(cells[0])) totals.add(line);
        } else if (++file.rows_left_out <= PointFile::kLinesListed) {
          file.lines_left_out.push_back(line.number);
        }
      }
    });
  }

  if (totals = totals.of_all(rt); totals.count != 0)
    table.doubts.add({text.path(), {}, totals.first},
                     "this row is taken for a point, though it looks like a summary; start it with # and a "
                     "space to leave it out");
  file.rows_left_out = rt.all_reduce(file.rows_left_out, scree::Op::sum);
  file.lines_left_out = rt.all_gather(file.lines_left_out);
  std::sort(file.lines_left_out.begin(), file.lines_left_out.end());
  file.lines_left_out.resize(std::min(file.lines_left_out.size(), PointFile::kLinesListed));
  if (file.rows_left_out == rows.total())
    Line{text.path(), {}, table.first_line}.refuse(
        "no row from here on has a value in every column of numbers; choose some with --columns");
}

}  // namespace

PointFile read_points(scree::Runtime& rt, const std::string& path, const PointFileOptions& options) {
  SharedText text(rt, path, options.reading);
  Table table(text, options.table, Table::Holds::points,
              Dialect::guess(text.head(), options.table.separator));
  if (std::none_of(table.rows.begin(), table.rows.end(), std::mem_fn(&Row::has_number)))
    text.refuse_for_lack_of("row of numbers");
  std::vector<std::size_t> used;
  for (const std::string& wanted : options.table.columns) used.push_back(table.at(wanted));
  if (used.empty()) used = choose_columns(table, text.head_is_whole_file());
  if (used.empty()) text.refuse_for_lack_of("column of numbers");

  PointFile file;
  file.points.dimensions = used.size();
  std::vector<bool> is_used(table.columns.size());
  for (const std::size_t k : used) {
    file.columns.push_back(table.columns[k].name);
    is_used[k] = true;
  }
  for (std::size_t k = 0; k < table.columns.size(); ++k) {
    if (!is_used[k]) file.columns_left_out.push_back(table.columns[k].name);
  }
  read_rows(rt, text, table, used, file);
  file.lines = text.sieve.total(rt);
  const Doubts doubts = table.finish(rt);
  if (rt.pe() == 0) std::for_each(doubts.findings.begin(), doubts.findings.end(), options.reading.warn);
  return file;
}

}  // namespace io
