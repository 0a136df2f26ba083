// Judges by the start of a table which of its lines are titles, header, comments and data, and what its
// columns hold. Edge lists and points share these rules, which docs/formats.md states. Every PE has the same
// lines, and so comes to the same view and the same doubts.
#pragma once

#include "io/column_names.hpp"
#include "io/shared_text.hpp"

namespace io {

/// These settle what a table leaves open. They mean the same as in scree::graph::Options.
struct TableOptions {
  std::vector<std::string> columns = {};
  std::optional<bool> header = {}, comments = {};
  std::optional<char> separator = {};
  bool names = false;
};

struct Row {
  Line line;
  Fields cells;
  bool has_number = false;
  bool above_gap = false;  // The next line is blank or a comment.

  std::string_view operator[](std::size_t k) const { return k < cells.size() ? cells[k] : ""; }
  std::size_t size() const { return cells.size(); }
};

struct Column {
  std::string name;  // It is "column 3" or the like if the header gives none.
  std::string key;   // It is empty then.
  std::size_t numbers = 0, words = 0;

  bool is_numeric() const { return numbers > 0 && numbers >= words; }
};

class Table {
 public:
  /// The first two columns of edges may hold words, so a row of words need not be a header there.
  enum class Holds { points, edges };

  /// Also tells `text` which lines to pass over. Throws BadInput where the table is ambiguous.
  Table(SharedText& text, const TableOptions& options, Holds holds, const Dialect& dialect);
  Table(const Table&) = delete;

  /// Returns the column with this name, or this number from 1, which is one of those in the options.
  std::optional<std::size_t> find(const std::string& wanted) const;
  /// Does the same, or throws BadInput that lists the columns.
  std::size_t at(const std::string& wanted) const;

  bool all_rows(const std::function<bool(const Row&)>& test) const {
    return std::all_of(rows.begin(), rows.end(), test);
  }
  bool any_row(const std::function<bool(const Row&)>& test) const {
    return std::any_of(rows.begin(), rows.end(), test);
  }
  bool is_separator_given() const { return options_.separator.has_value(); }
  bool is_whole(std::size_t column) const;
  bool is_distinct(std::size_t column) const;
  /// Whether it counts up by 1 as row numbers do, and not as the sources of a path's edges do.
  bool counts_up(std::size_t column, std::size_t least_rows = 3) const;
  /// Returns the share of the distinct values in column `a` that column `b` has too.
  double overlap(std::size_t a, std::size_t b) const;

  /// Notes a doubt about the first row of the data.
  template <class... Parts>
  void doubt(const Parts&... parts) {
    doubts.add(rows[0].line, parts...);
  }
  /// Collective. Returns the doubts, once the file has been read.
  Doubts finish(scree::Runtime& rt);

  const Dialect dialect;
  Fields header;  // It may be empty, or name fewer columns than there are.
  bool header_is_comment = false;
  std::vector<Row> rows;  // These are the first rows of the data.
  std::vector<Column> columns;
  std::size_t row_names = 0;  // So many columns at the left only label the rows.
  std::uint64_t first_line = 1;
  Doubts doubts;

 private:
  bool is_comment(const Line& line) const;
  Fields pass_over_preamble();
  void take_rows();
  void take_marked_rows();
  void take_census();
  void name_columns();

  // These are in table_header.cpp.
  void find_header();
  bool take_known_header();
  bool is_over_numbers(const Row& row, const Ends& ends) const;
  bool recurs(const Row& row) const;
  std::size_t count_titles() const;
  bool has_names(std::size_t titles) const;
  void take_header_among_titles(std::size_t titles);
  void take_header_from_comment();
  void judge_first_row_of_numbers();
  void judge_first_row_of_names();
  void take_row_with_doubt(std::size_t row, bool is_header);
  void allow_for_row_names();
  void take_header(std::size_t row, std::size_t rows_above_data);
  void pass_over(std::size_t count);

  SharedText& text_;
  const TableOptions& options_;
  const bool edges_;
  std::vector<Line> lines_;
  std::size_t width_ = 0;  // Most rows have so many cells.
  Line header_line_;
  std::optional<Row> model_;  // A line that starts like a comment is a row if it is like this one.
  Occurrences marked_rows_;
};

}  // namespace io
