#include "io/point_columns.hpp"

#include <algorithm>
#include <map>

#include "tools/common/csv.hpp"

namespace io {
namespace {

struct Row {
  const Line* line;
  Fields cells;
  bool above_gap = false;  // The next line is blank or a comment.

  std::string_view operator[](std::size_t column) const { return column < cells.size() ? cells[column] : ""; }
  bool has_number() const { return std::any_of(cells.begin(), cells.end(), is_number); }
  std::size_t filled() const { return cells.size() - std::count(cells.begin(), cells.end(), ""); }
};

bool is_word(std::string_view cell) { return !is_number(cell) && !is_missing(cell); }

std::vector<Row> rows_of(const std::vector<Line>& lines, const Dialect& dialect) {
  std::vector<Row> rows;
  Fields cells;
  for (const Line& line : lines) {
    if (!line.has_content()) {
      if (!rows.empty()) rows.back().above_gap = true;
    } else if (dialect.try_split(line.text, cells)) {
      rows.push_back({&line, cells});
    }
  }
  return rows;
}

/// Returns the commonest number of cells among the rows with a number; of equally common ones, the greatest.
std::size_t usual_width(std::span<const Row> rows) {
  std::map<std::size_t, std::size_t, std::greater<>> counts;
  for (const Row& row : rows) counts[row.cells.size()] += row.has_number() ? 1 : 0;
  const auto fewer = [](const auto& a, const auto& b) { return a.second < b.second; };
  return std::max_element(counts.begin(), counts.end(), fewer)->first;
}

/// Returns the columns in which the rows that have any number have at least as many numbers as words.
std::vector<std::size_t> numeric_columns(std::span<const Row> rows, std::size_t width) {
  std::vector<std::size_t> numbers(width), words(width), columns;
  for (const Row& row : rows) {
    if (!row.has_number()) continue;
    for (std::size_t k = 0; k < std::min(width, row.cells.size()); ++k) {
      if (!is_missing(row[k])) ++(is_number(row[k]) ? numbers : words)[k];
    }
  }
  for (std::size_t k = 0; k < width; ++k) {
    if (numbers[k] > 0 && numbers[k] >= words[k]) columns.push_back(k);
  }
  return columns;
}

/// Counts the rows above the data, which starts at the first full row with no word in a numeric column. A
/// row with words and no numbers there is a title, and so is all above it. One that has both is damaged data,
/// unless it is set apart and has another width.
std::size_t count_top_rows(const std::vector<Row>& rows, std::size_t width) {
  const std::vector<std::size_t> columns = numeric_columns(rows, width);
  std::size_t top = 0;
  for (std::size_t at = 0; at < rows.size(); ++at) {
    const Row& row = rows[at];
    const auto has = [&](auto is) {
      return std::any_of(columns.begin(), columns.end(), [&](std::size_t k) { return is(row[k]); });
    };
    const bool numbers = has(is_number), words = has(is_word);
    if (numbers && !words && row.cells.size() >= width) break;
    const bool is_misfit =
        at == top && row.cells.size() != width && std::any_of(row.cells.begin(), row.cells.end(), is_word);
    if (numbers ? words && is_misfit && row.above_gap : words || (is_misfit && row.cells.size() == 1))
      top = at + 1;
  }
  return top;
}

std::size_t rows_through_first_full_one(const std::vector<Row>& rows, std::size_t width) {
  const auto is_full = [&](const Row& row) { return row.cells.size() >= width; };
  return std::find_if(rows.begin(), rows.end(), is_full) - rows.begin() + 1;
}

/// Of the last rows of words that stand together, this takes the first of the fullest: names of groups above
/// it have gaps, and units come below it. Null if there is only a title.
const Row* find_header(std::span<const Row> top, std::size_t width) {
  const Row* header = nullptr;
  for (; !top.empty(); top = top.first(top.size() - 1)) {
    const Row& row = top.back();
    if (header != nullptr && (row.above_gap || row.has_number())) break;
    if (header == nullptr || row.filled() >= header->filled()) header = &row;
  }
  if (header == nullptr || header->cells.size() >= width) return header;
  // With too few names it is still a header, if it is right above the data, and then those rows are refused.
  return header->cells.size() >= 2 && !header->above_gap && !header->has_number() ? header : nullptr;
}

/// A column of numbers like 1,5 under a single name reads as well as two columns under a title.
void refuse_if_one_column_of_decimals(const Row& above, std::span<const Row> data) {
  const auto may_be_one_number = [](const Row& row) { return is_number(trimmed(row.line->text)); };
  if (above.cells.size() != 1 || above.above_gap || data.empty() ||
      !std::all_of(data.begin(), data.end(), may_be_one_number))
    return;
  data[0].line->refuse(excerpt(data[0].line->text), " may be two numbers or one with a decimal comma; ",
                       "name two columns in the header, or use a decimal point");
}

/// Puts a column's name on one line, to fit in messages and reports.
std::string name_in(std::string_view cell) {
  std::string name = scree::detail::undoubled(cell);
  std::replace(name.begin(), name.end(), '\n', ' ');
  return name;
}

}  // namespace

bool is_missing(std::string_view cell) {
  constexpr std::string_view kWords[] = {"",     "na",  "n/a",  "<na>", "nan", "-nan",
                                         "null", "\\n", "none", "?",    "-",   "."};
  if (!cell.empty() && is_digit(cell.back())) return false;
  return std::count(std::begin(kWords), std::end(kWords), lower_case(cell)) != 0 ||
         starts_with_spreadsheet_error(cell);
}

PointColumns::PointColumns(const std::vector<Line>& lines, const Dialect& dialect, bool has_header) {
  const std::vector<Row> rows = rows_of(lines, dialect);
  std::size_t width = usual_width(rows);
  title_lines = has_header ? rows_through_first_full_one(rows, width) : count_top_rows(rows, width);
  const std::span top = std::span(rows).first(title_lines), data = std::span(rows).subspan(title_lines);
  if (!top.empty()) first_line = top.back().line->number + 1;
  if (!top.empty() && dialect.separator == ',' && width == 2)
    refuse_if_one_column_of_decimals(top.back(), data);

  const Row* header = find_header(top, width);
  // Between blanks, a header with another number of words is a title, or has names of several words.
  if (header != nullptr && dialect.separator == kBlanks && header->cells.size() != width) header = nullptr;
  if (header != nullptr) {
    const bool has_unnamed_end = header->line->text.ends_with(dialect.separator);
    width = std::max(header->cells.size(), has_unnamed_end ? width : 0);
  }
  for (std::size_t k = 0; k < width; ++k) {
    const std::string_view name = header != nullptr ? (*header)[k] : "";
    names.push_back(name.empty() ? app::text("column ", k + 1) : name_in(name));
  }

  used = numeric_columns(data, width);
  // pandas and R put row numbers in a first column with no name.
  if (header != nullptr && (*header)[0].empty() && used.size() > 1) std::erase(used, 0);
}

void PointColumns::select(std::string_view path, const std::vector<std::string>& wanted) {
  used.clear();
  for (const std::string& name : wanted) {
    const auto named = std::find_if(names.begin(), names.end(), [&](const std::string& own) {
      return lower_case(own) == lower_case(name);
    });
    const std::uint64_t column =
        named != names.end() ? named - names.begin() : to_whole(name).value_or(0) - 1;
    if (column >= names.size())
      throw app::BadInput(app::text(path, ": none of the ", names.size(), " columns is ", excerpt(name)));
    used.push_back(column);
  }
}

}  // namespace io
