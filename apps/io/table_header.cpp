// Finds a table's header and titles. A row of words above numbers is easily told from the data. The rest of
// this file is for where that fails: vertices that are words, names that are numbers, and a header that is a
// comment or one name short.
#include "io/table.hpp"

namespace io {
namespace {

constexpr std::size_t kMostTitles = 32;

bool has_digit(std::string_view text) { return std::any_of(text.begin(), text.end(), is_digit); }
bool has_capital(std::string_view text) { return lower_case(text) != text; }
bool has_fraction(const Row& row) {
  return std::any_of(row.cells.begin(), row.cells.end(), [](std::string_view cell) {
    return is_number(cell) && cell.find_first_of(".,") != std::string_view::npos;
  });
}

/// Whether the cells from `first` on are two or more whole numbers at equal steps.
bool rises_evenly(const Row& row, std::size_t first) {
  const std::uint64_t start = to_whole(row[first]).value_or(0), second = to_whole(row[first + 1]).value_or(0);
  for (std::size_t k = first; k < row.size(); ++k) {
    if (to_whole(row[k]) != start + (k - first) * (second - start)) return false;
  }
  return second > start;
}

}  // namespace

void Table::find_header() {
  const bool may_have_one = options_.header != false;
  if (edges_ && may_have_one && take_known_header()) return allow_for_row_names();

  std::size_t titles = count_titles();
  const bool named = edges_ && has_names(titles);
  const auto first_full_row = [&]() -> std::size_t {
    const auto is_full = [&](const Row& row) {
      return row.size() == width_ || (named ? recurs(row) : row.size() > width_);
    };
    return std::find_if(rows.begin(), rows.end(), is_full) - rows.begin();
  };
  if (named || !may_have_one) titles = first_full_row();
  if (!may_have_one) return pass_over(titles);
  take_header_among_titles(titles);
  allow_for_row_names();
  if (!header.empty() || rows.empty()) return;

  if (options_.header) {
    const std::size_t at = std::min(first_full_row(), rows.size() - 1);
    return take_header(at, at + 1);
  }
  take_header_from_comment();
  if (header.empty()) judge_first_row_of_numbers();
  if (header.empty() && named) judge_first_row_of_names();
}

/// Looks for a row that names the two vertices. All above it are titles, and all below it data, but for a row
/// of units or types.
bool Table::take_known_header() {
  for (std::size_t at = 0; at < std::min(rows.size(), kMostTitles); ++at) {
    const Row& row = rows[at];
    if (is_number(row[0]) && is_number(row[1])) break;
    const NamedEnds named = find_ends(row.cells, options_.columns);
    const bool fits = dialect.separator != kBlanks || row.size() == width_ || row.size() + 1 == width_;
    if (named.pairs.empty() || !fits) continue;

    // Vertices may be called node1 and node2 as well as columns may.
    const Ends ends = named.pairs[0];
    const std::string_view stem = row[ends.from].substr(0, row[ends.from].size() - 1);
    const auto is_lookalike = [&](const Row& other) {
      const std::string_view name = other[ends.from];
      return name != row[ends.from] && is_name(name) && name.starts_with(stem) &&
             name.size() <= stem.size() + 2;
    };
    const bool may_be_edge =
        is_number(row[2]) || any_row(is_lookalike) || (!named.are_clear && (row.has_number || recurs(row)));
    if (may_be_edge && !is_over_numbers(row, ends)) continue;
    if (std::any_of(rows.data(), &rows[at],
                    [&](const Row& above) { return above.size() == width_ && recurs(above); }))
      break;

    const Row& next = at + 1 < rows.size() ? rows[at + 1] : row;
    const bool are_ids = ends.from < width_ && columns[ends.from].is_numeric();
    const bool has_like_ends = next[ends.from] == next[ends.to] && (are_ids || next[ends.from].empty());
    const bool has_units =
        &next != &row && !next.has_number && !recurs(next) && (has_like_ends || is_over_numbers(next, ends));
    if (has_units) doubts.add(next.line, excerpt(next.line.text), " is taken for a row of units or types");
    take_header(at, at + (has_units ? 2 : 1));
    return true;
  }
  return false;
}

/// Whether the row has a word in a column of numbers, apart from those of the vertices.
bool Table::is_over_numbers(const Row& row, const Ends& ends) const {
  for (std::size_t k = 0; k < width_; ++k) {
    if (k != ends.from && k != ends.to && columns[k].is_numeric() && is_word(row[k]) &&
        !is_digit(row[k].back()))
      return true;
  }
  return false;
}

/// Whether a name in the row's first two cells is a vertex of another edge too.
bool Table::recurs(const Row& row) const {
  Fields cells;
  const auto occurs = [&](std::string_view name) {
    return is_name(name) && std::any_of(lines_.begin(), lines_.end(), [&](const Line& line) {
             return line.text.find(name) != std::string_view::npos && line.text != row.line.text &&
                    !is_comment(line) && dialect.try_split(line.text, cells) && cells.size() >= 2 &&
                    (cells[0] == name || cells[1] == name);
           });
  };
  return row.size() >= 2 && &row - rows.data() < std::ptrdiff_t{kMostTitles} &&
         (occurs(row[0]) || occurs(row[1]));
}

/// Counts the rows above data that is numbers. It starts at the first full row with no word in a numeric
/// column. A row with words and no numbers there is a title, and so is all above it. One that has both is
/// damaged data, unless it is unlike the data and set apart. Of edges, only the first two columns count.
std::size_t Table::count_titles() const {
  const std::size_t judged = edges_ ? std::min<std::size_t>(2, width_) : width_;
  std::size_t top = 0;
  for (std::size_t at = 0; at < rows.size(); ++at) {
    const Row& row = rows[at];
    bool numbers = false, words = false;
    for (std::size_t k = 0; k < std::min(judged, row.size()); ++k) {
      const bool is_like_id = edges_ && row.size() > 1 && !row[k].empty() && is_digit(row[k][0]);
      if (columns[k].is_numeric() && !is_missing(row[k]))
        (is_like_id || is_number(row[k]) ? numbers : words) = true;
    }
    if (numbers && !words && row.size() >= judged) break;
    const bool is_unlike =
        edges_ ? is_word(row[0])
               : row.size() != width_ && std::any_of(row.cells.begin(), row.cells.end(), is_word);
    const bool is_misfit = at == top && is_unlike;
    if (numbers ? words && is_misfit && row.above_gap : words || (is_misfit && row.size() == 1)) top = at + 1;
  }
  return top;
}

/// Whether vertices have names, so that some of those titles may be edges.
bool Table::has_names(std::size_t titles) const {
  if (width_ < 2) return false;
  const auto has_name = [](const Row& row) { return is_name(row[0]) || is_name(row[1]); };
  const auto is_edge = [&](const Row& row) { return row.size() == width_ && recurs(row); };
  const std::span all(rows), above = all.first(titles), below = all.subspan(titles);
  return options_.names || titles > kMostTitles || !columns[0].is_numeric() || !columns[1].is_numeric() ||
         std::count_if(below.begin(), below.end(), has_name) > 1 ||
         std::any_of(above.begin(), above.end(), is_edge);
}

/// Of the last rows of words that stand together, this takes the first of the fullest: names of groups above
/// it have gaps, and units come below it.
void Table::take_header_among_titles(std::size_t titles) {
  if (titles == 0) return;
  const auto filled = [](const Row& row) {
    return row.size() - std::count(row.cells.begin(), row.cells.end(), "");
  };
  std::size_t best = titles - 1;
  for (std::size_t k = best; k-- > 0 && !rows[k].above_gap && !rows[k].has_number;) {
    if (filled(rows[k]) >= filled(rows[best])) best = k;
  }
  const Row& row = rows[best];
  const bool is_header = row.size() >= width_ || (row.size() >= 2 && !row.above_gap && !row.has_number);
  for (std::size_t k = 0; edges_ && k < titles; ++k) {
    const bool is_like_edge = rows[k].size() == width_ || (rows[k].size() == 2 && !columns[0].is_numeric());
    if (is_like_edge && !rows[k].above_gap &&
        (k != best || (rows[k].size() != width_ && !columns[0].is_numeric())))
      doubts.add(rows[k].line, excerpt(rows[k].line.text),
                 " is taken for a title; if it is an edge, use --no-header");
  }

  // A column of numbers like 1,5 under a single name reads as well as two columns under a title.
  const std::span data = std::span(rows).subspan(titles);
  const auto may_be_one_number = [](const Row& below) { return is_number(trimmed(below.line.text)); };
  if (!edges_ && !options_.separator && dialect.separator == ',' && width_ == 2 &&
      rows[titles - 1].size() == 1 && !rows[titles - 1].above_gap && !data.empty() &&
      std::all_of(data.begin(), data.end(), may_be_one_number)) {
    data[0].line.refuse(
        excerpt(data[0].line.text),
        " may be two numbers or one with a decimal comma; use --separator , or --separator ';'");
  }
  is_header ? take_header(best, titles) : pass_over(titles);
}

/// NumPy and SNAP write the header as a comment. Where the mark has a cell to itself, it names the row
/// numbers.
void Table::take_header_from_comment() {
  const auto is_above = [&](const Line& line) {
    return line.number < rows[0].line.number && !line.is_empty();
  };
  const auto above = std::find_if(lines_.rbegin(), lines_.rend(), is_above);
  if (above == lines_.rend() || !is_comment(*above)) return;
  const std::string_view text =
      above->text.substr(std::min(above->text.find_first_not_of("#%/ \t"), above->text.size()));
  const auto is_prose = [](std::string_view cell) { return is_number(cell) || cell.ends_with(':'); };
  Fields cells;
  if (dialect.try_split(text, cells) && cells.size() == width_ &&
      std::none_of(cells.begin(), cells.end(), is_prose) &&
      (!edges_ || !find_ends(cells, options_.columns).pairs.empty()))
    header = cells;
  header_is_comment = !header.empty();
}

/// pandas names columns 0, 1, 2 and so on. Years and wavelengths name columns too, but are less sure a sign.
void Table::judge_first_row_of_numbers() {
  const std::size_t at =
      edges_ ? 0 : std::find_if(rows.begin(), rows.end(), std::mem_fn(&Row::has_number)) - rows.begin();
  if (at + 2 > rows.size() || rows[at].size() < width_ || has_fraction(rows[at])) return;
  const Row &row = rows[at], &next = rows[at + 1];
  const std::size_t words = std::find_if(row.cells.begin(), row.cells.end(), is_number) - row.cells.begin();
  const std::size_t corner = edges_ ? std::min<std::size_t>(words, 1) : words, count = row.size() - corner;
  const bool even = rises_evenly(row, corner),
             from_zero = even && row[corner] == "0" && row[corner + 1] == "1";
  const std::uint64_t start = to_whole(row[corner]).value_or(0);
  const bool are_years = even && start >= 1800 && start < 2100 && to_whole(row[corner + 1]) == start + 1 &&
                         !rises_evenly(next, corner);
  const bool over_fractions = std::all_of(&next, &std::as_const(rows).back() + 1, has_fraction);
  const bool over_row_names = row[0].empty() || (!edges_ && corner == 1 && next[0] == "0");
  if (over_row_names && (from_zero || (even && is_word(next[0]))) && is_distinct(0))
    return take_header(at, at + 1);

  const bool is_header =
      edges_ ? from_zero && corner == 0 && is_name(next[0]) && is_name(next[1])
             : count > 2 && ((from_zero && corner < 2 && over_fractions) || (are_years && corner > 0));
  const bool is_odd = edges_ ? from_zero && count > 2 && dialect.separator != kBlanks
                             : from_zero || are_years || (count > 1 && over_fractions) ||
                                   (count > 2 && even && !rises_evenly(next, corner));
  if (is_header || is_odd) take_row_with_doubt(at, is_header);
}

/// A row of names is an edge if it has a number or a name that recurs, and the header if it lacks what all
/// the rows below it have.
void Table::judge_first_row_of_names() {
  const Row& row = rows[0];
  if (is_number(row[0]) || is_number(row[1]) || is_number(row[2]) || row[2].starts_with('{')) return;
  if (row[0].empty() || is_over_numbers(row, {})) return take_header(0, 1);
  if (row.has_number || recurs(row) || !is_name(row[0])) return;

  const auto lacks = [&](bool (*has)(std::string_view), std::size_t k) {
    return rows.size() > 1 && !has(row.line.text) &&
           all_rows([&](const Row& other) { return &other == &row || has(other[k]); });
  };
  const bool is_header =
      lacks(has_digit, 0) || lacks(has_digit, 1) || lacks(has_capital, 0) || lacks(has_capital, 1);
  // Files with blanks between their fields seldom have a header.
  if (!is_header && dialect.separator != kBlanks)
    row.line.refuse(excerpt(row.line.text),
                    " may be a header or an edge; say which with --header or --no-header");
  take_row_with_doubt(0, is_header);
}

void Table::take_row_with_doubt(std::size_t row, bool is_header) {
  doubts.add(rows[row].line, excerpt(rows[row].line.text), " is taken for ", is_header ? "a header" : "data",
             "; say what it is with --header or --no-header");
  if (is_header) take_header(row, row + 1);
}

/// R leaves the column of row names out of the header altogether.
void Table::allow_for_row_names() {
  if (header.empty() || header.size() == width_ || rows.empty()) return;
  const bool is_short = header.size() + 1 == width_ && !header_line_.text.ends_with(dialect.separator);
  const bool names_ends = edges_ && !find_ends(header, options_.columns).pairs.empty();
  const bool is_quoted = rows[0].line.text.starts_with('"');
  const bool are_labels =
      (edges_ ? is_quoted && is_whole(0) : is_quoted || is_word(rows[0][0])) && is_distinct(0);
  const bool are_numbers = (names_ends || !edges_) && rows[0][0] == "1" && counts_up(0);

  if (is_short && !are_labels && (are_numbers || names_ends) && options_.columns.empty()) {
    doubts.add(header_line_, "the header is one name short, and column 1 is ", are_numbers ? "" : "not ",
               "taken for row numbers; choose with --columns");
  }
  if (is_short && (are_labels || are_numbers)) {
    header.insert(header.begin(), "");
  } else if (dialect.separator == kBlanks && !(is_short && names_ends)) {
    header.clear();  // Between blanks, it is a title, or has names of several words.
  }
}

void Table::take_header(std::size_t row, std::size_t rows_above_data) {
  header = rows[row].cells;
  header_line_ = rows[row].line;
  pass_over(rows_above_data);
  text_.sieve.header = header_line_.text;
  std::erase_if(rows, [&](const Row& below) { return text_.sieve.is_header(below.line); });
}

void Table::pass_over(std::size_t count) {
  if (count == 0) return;
  first_line = rows[count - 1].line.number + 1;
  text_.sieve.counts.titles = std::count_if(lines_.begin(), lines_.end(), [&](const Line& line) {
    return line.number < first_line && !line.is_empty() && !is_comment(line);
  });
  rows.erase(rows.begin(), rows.begin() + static_cast<std::ptrdiff_t>(count));
}

}  // namespace io
