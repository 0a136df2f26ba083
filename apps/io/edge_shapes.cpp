// Tells the other shapes of a graph from an edge list, since the first two columns of any table read as one.
#include <set>

#include "io/edge_columns.hpp"

namespace io {
namespace {

bool all_cells(const Table& table, std::size_t first, bool (*test)(std::string_view)) {
  return table.all_rows([&](const Row& row) {
    return row.size() > first && std::all_of(&row.cells[first], row.cells.data() + row.size(), test);
  });
}

std::size_t count_widths(const Table& table) {
  std::set<std::size_t> widths;
  for (const Row& row : table.rows) widths.insert(row.size());
  return widths.size();
}

/// Whether it is a piece of a tuple or a list, or the head of one.
bool is_fragment(std::string_view cell) {
  const auto has = [&](std::string_view marks) {
    return cell.find_first_of(marks) != std::string_view::npos;
  };
  return has("([{") != has(")]}") || cell.starts_with("['") || cell.ends_with(':');
}

void check_rows_of_names(const Table& table) {
  const Line& line = table.rows[0].line;
  if (table.all_rows([](const Row& row) { return is_fragment(row[0]) || is_fragment(row[1]); }))
    line.refuse("the vertices in ", excerpt(line.text),
                " have brackets or colons; remove those, or use --format adjacency; --format edges keeps "
                "them in the names");
  if (table.any_row([](const Row& row) { return row[1] == "{}" || row[1].starts_with("{'"); }))
    line.refuse("this looks like NetworkX's multiline adjacency list; save it with write_edgelist()");

  // In "A B 2001,2002" the commas may only divide a list.
  const auto starts_with_edge = [](const Row& row) {
    Fields words;
    return row.line.text[0] != '"' && Dialect{}.try_split(row[0], words) && words.size() > 2 &&
           is_number(words.back()) && is_number(row[1]);
  };
  if (table.header.empty() && !table.is_separator_given() && table.all_rows(starts_with_edge))
    line.refuse(excerpt(table.rows[0][0]), " may be one name or an edge; say which with --separator");

  const auto third = std::find_if(table.rows.begin(), table.rows.end(), [](const Row& row) {
    return (is_name(row[2]) && row[2][0] != '{') || is_among(row[1], "-> -- => <->");
  });
  if (third == table.rows.end() || table.row_names != 0) return;
  const bool is_ragged = count_widths(table) > 1 && table.header.size() < 3;
  if (is_ragged || table.overlap(0, 2) > 0 || (table.header.empty() && table.overlap(0, 1) == 0)) {
    third->line.refuse("it is not clear which words of ", excerpt(third->line.text),
                       " are the vertices; choose with --columns, ",
                       "use --format adjacency, or put names that have spaces in quotes");
  }
}

}  // namespace

void check_for_matrix(Table& table) {
  if (table.columns.size() < 3) return;
  const std::size_t labels = table.columns[0].is_numeric() ? table.row_names : 1;
  const std::size_t rows = table.rows.size(), width = table.columns.size() - labels;
  if (width < 3 || rows > width || !all_cells(table, labels, is_number)) return;
  bool has_zero_diagonal = true;
  for (std::size_t k = 0; k < rows; ++k) has_zero_diagonal &= to_whole(table.rows[k][labels + k]) == 0U;
  const bool has_own_names =
      labels == 1 && is_name(table.rows[0][0]) && table.columns[1].name == table.rows[0][0];

  if (has_own_names || (has_zero_diagonal && (rows == width || rows > 3)))
    table.rows[0].line.refuse(
        "this looks like an adjacency matrix; save it as a sparse one with scipy.io.mmwrite(), or use "
        "--format edges if it is an edge list");
  if (table.header.empty() && width > 3 && (width > 4 || rows == width || rows == 2))
    table.doubt("each row is taken for one edge, though there are ", width,
                " columns; if that is right, use --format edges");
}

void check_rows(Table& table, bool has_names) {
  if (has_names) return check_rows_of_names(table);
  const std::size_t widths = count_widths(table);
  if (widths > 1 && table.header.size() < 3 &&
      all_cells(table, 0, [](std::string_view cell) { return to_whole(cell).has_value(); })) {
    const char* doubt =
        "the rows differ in length, like those of an adjacency list; say which it is with --format adjacency "
        "or --format edges";
    const bool is_distinct = table.is_distinct(0);
    if (is_distinct && widths > 2 && table.rows.size() > 3) table.rows[0].line.refuse(doubt);
    if (is_distinct || widths > 2) table.doubt(doubt);
  } else if (table.row_names == 0 && table.counts_up(0) && table.is_whole(2)) {
    table.doubt(
        "column 1 counts the rows, but is taken for the source; choose with --columns, or use --format "
        "adjacency");
  } else if (table.header.empty() && table.rows.size() > 3 && table.is_whole(2) &&
             table.overlap(0, 1) < 0.1 && table.overlap(1, 2) > 0.5 && table.overlap(2, 1) > 0.5) {
    table.doubt(
        "columns 1 and 2 are taken for the vertices, though 2 and 3 share more ids; choose with --columns");
  }
}

}  // namespace io
