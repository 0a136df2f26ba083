#include "io/table.hpp"

#include <map>
#include <set>

#include "tools/common/csv.hpp"

namespace io {

Table::Table(SharedText& text, const TableOptions& options, Holds holds, const Dialect& own_dialect)
    : dialect(own_dialect),
      text_(text),
      options_(options),
      edges_(holds == Holds::edges),
      lines_(text.head(dialect.separator)) {
  text.sieve = {};
  take_rows();
  if (!options.comments) take_marked_rows();
  const Fields attributes = pass_over_preamble();
  take_census();
  find_header();
  if (header.empty() && attributes.size() == width_) header = attributes;
  take_census();
  name_columns();

  text.sieve.is_comment = [this](const Line& line) {
    if (!line.is_comment()) return false;
    if (is_comment(line)) return true;
    if (line.number >= first_line) marked_rows_.add(line);
    return false;
  };
}

Doubts Table::finish(scree::Runtime& rt) {
  text_.sieve.is_comment = &Line::is_comment;
  if (const Occurrences marked = marked_rows_.of_all(rt); marked.count != 0 && !options_.comments) {
    doubts.add({text_.path(), {}, marked.first},
               "this line starts like a comment but is taken for a row, as are ", marked.count,
               " in all; say which with --comments or --no-comments");
  }
  return doubts;
}

/// A mark that is part of the first cell, as in #a000ff or #tag, makes no comment among rows of that kind.
bool Table::is_comment(const Line& line) const {
  if (!line.is_comment() || options_.comments == false) return false;
  Fields cells;
  if (!model_ || !line.has_mark_in_word() || !dialect.try_split(line.text, cells) ||
      cells.size() != model_->size())
    return true;
  for (std::size_t k = edges_ ? 2 : 1; k < cells.size(); ++k) {
    if (is_number((*model_)[k]) && is_word(cells[k])) return true;
  }
  return false;
}

/// Returns the names that ARFF gives the columns there.
Fields Table::pass_over_preamble() {
  const std::uint64_t end = end_of_preamble(lines_);
  Fields names, words;
  std::size_t count = 0;
  for (; count < rows.size() && rows[count].line.number <= end; ++count) {
    Dialect{}.try_split(rows[count].line.text, words);
    if (words.size() > 2 && lower_case(words[0]) == "@attribute") names.push_back(words[1]);
  }
  if (end != 0 && count + 1 < rows.size() && rows[count][0] == "~") {
    // TNTP's mark for a header stands above the tab that starts each row, if the rows have one.
    Fields& cells = rows[count].cells;
    cells[0] = "";
    if (!rows[count + 1][0].empty()) cells.erase(cells.begin());
    if (rows[count].line.text.find('\t') == std::string_view::npos &&
        cells.size() != rows[count + 1].size()) {
      if (options_.columns.empty())
        doubts.add(rows[count].line, "these names do not match the columns; choose by number with --columns");
      ++count;
    }
  }
  pass_over(count);
  return names;
}

void Table::take_rows() {
  // Edges have few columns to judge, and many short lines.
  const std::size_t most = edges_ ? 4096 : SIZE_MAX;
  rows.clear();
  Fields cells;
  for (auto line = lines_.begin(); line != lines_.end() && rows.size() < most; ++line) {
    if (line->is_empty() || is_comment(*line)) {
      if (!rows.empty()) rows.back().above_gap = true;
    } else if (dialect.try_split(line->text, cells)) {
      if (edges_ && is_blank(dialect.separator)) drop_comment(cells);
      rows.push_back({*line, cells, std::any_of(cells.begin(), cells.end(), is_number)});
    }
  }
}

void Table::take_marked_rows() {
  const auto last_marked = [&] {
    const auto marked = std::find_if(lines_.rbegin(), lines_.rend(), std::mem_fn(&Line::has_mark_in_word));
    return marked != lines_.rend() ? marked->text : "";
  };
  Row model = rows.empty() ? Row{} : rows.back();
  if (rows.empty()) dialect.try_split(last_marked(), model.cells);
  if (model.size() < 2 || !(is_name(model[0]) || (edges_ && is_name(model[1])))) return;
  model_ = model;
  if (!last_marked().empty()) take_rows();
}

/// Finds the commonest number of cells, and counts each column's numbers and words. Where the data has
/// numbers, rows without any do not count, as they may be titles.
void Table::take_census() {
  const bool all_count = edges_ && !rows.empty() && !rows.back().has_number;
  std::map<std::size_t, std::size_t, std::greater<>> widths = {{0, 0}};
  for (const Row& row : rows) widths[row.size()] += all_count || row.has_number ? 1 : 0;
  width_ = std::max_element(widths.begin(), widths.end(), [](auto a, auto b) {
             return a.second < b.second;
           })->first;

  columns.assign(std::max(width_, header.size()), {});
  for (const Row& row : rows) {
    for (std::size_t k = 0; (all_count || row.has_number) && k < std::min(columns.size(), row.size()); ++k) {
      if (!is_missing(row[k])) ++(is_number(row[k]) ? columns[k].numbers : columns[k].words);
    }
  }
}

void Table::name_columns() {
  // A header of points may name fewer columns than there are only if it leaves the last ones blank.
  const bool is_open = edges_ || header.empty() || header_line_.text.ends_with(dialect.separator);
  columns.resize(std::max(header.size(), is_open ? width_ : 0));
  for (std::size_t k = 0; k < columns.size(); ++k) {
    std::string name = k < header.size() ? scree::detail::undoubled(header[k]) : "";
    std::replace(name.begin(), name.end(), '\n', ' ');
    columns[k].key = key_of(name);
    columns[k].name = name.empty() ? app::text("column ", k + 1) : name;
  }
  while (row_names < header.size() && is_unnamed(header[row_names])) ++row_names;
  if (row_names + (edges_ ? 2 : 1) > header.size()) row_names = 0;
}

bool Table::is_whole(std::size_t column) const {
  return all_rows([&](const Row& row) { return to_whole(row[column]).has_value(); });
}

bool Table::is_distinct(std::size_t column) const {
  std::set<std::string_view> seen;
  return all_rows([&](const Row& row) { return seen.insert(row[column]).second; });
}

double Table::overlap(std::size_t a, std::size_t b) const {
  std::set<std::string_view> values;
  for (const Row& row : rows) values.insert(row[a]);
  const auto all = static_cast<double>(values.size());
  for (const Row& row : rows) values.erase(row[b]);
  return 1 - static_cast<double>(values.size()) / all;
}

bool Table::counts_up(std::size_t column, std::size_t least_rows) const {
  if (rows.size() < least_rows) return false;
  const auto counts_from = [&](std::uint64_t next, std::size_t k) {
    return all_rows([&](const Row& row) { return to_whole(row[k]) == next++; });
  };
  const std::uint64_t first = to_whole(rows[0][column]).value_or(0);
  return counts_from(first, column) && !(edges_ && counts_from(first + 1, column + 1));
}

/// A number is a column's place, unless the user has said or shown that the columns have numbers for names.
std::optional<std::size_t> Table::find(const std::string& wanted) const {
  const auto is_place = [&](const std::string& word) {
    return to_whole(word).value_or(0) - 1 < columns.size();
  };
  const auto is_numeric_name = [&](const std::string& word) { return to_whole(word) && !is_place(word); };
  const bool by_name = !is_place(wanted) || options_.header == true ||
                       std::any_of(options_.columns.begin(), options_.columns.end(), is_numeric_name);
  const std::string lower = lower_case(wanted), key = key_of(wanted);
  for (int looseness = 0; by_name && looseness < 3; ++looseness) {
    const auto named = std::find_if(columns.begin(), columns.end(), [&](const Column& column) {
      return looseness == 0   ? column.name == wanted
             : looseness == 1 ? lower_case(column.name) == lower
                              : !key.empty() && column.key == key;
    });
    if (named != columns.end()) return named - columns.begin();
  }
  return is_place(wanted) ? std::optional(to_whole(wanted).value_or(0) - 1) : std::nullopt;
}

std::size_t Table::at(const std::string& wanted) const {
  if (const std::optional<std::size_t> column = find(wanted)) return *column;
  constexpr std::size_t kListed = 12;
  const auto quoted = [](const Column& column) { return excerpt(column.name); };
  throw app::BadInput(app::text(
      text_.path(), ": none of the ", columns.size(), " columns is ", excerpt(wanted), "; they are ",
      scree::detail::joined(std::span(columns).first(std::min(columns.size(), kListed)), ", ", quoted),
      columns.size() > kListed ? "..." : ""));
}

}  // namespace io
