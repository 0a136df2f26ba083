#include "io/dialect.hpp"

#include <algorithm>
#include <cmath>

#include "tools/common/csv.hpp"

namespace io {
namespace {

template <class T>
std::optional<T> parse_all(std::string_view field) {
  if (field.starts_with('+') && !field.starts_with("+-")) field.remove_prefix(1);
  return scree::detail::to_number<T>(field);
}

/// Whether it is a whole number with `mark` between groups of three digits, like 12,345.
bool is_grouped(std::string_view number, char mark) {
  if (number.starts_with('-') || number.starts_with('+')) number.remove_prefix(1);
  if (number.size() < 5 || number.size() % 4 == 0 || number[0] == '0') return false;
  for (std::size_t k = 0; k < number.size(); ++k) {
    if ((number.size() - k) % 4 == 0 ? number[k] != mark : !is_digit(number[k])) return false;
  }
  return true;
}

/// Most numbers are like -12.5, and are known to be finite without being converted.
bool is_plain_decimal(std::string_view field) {
  constexpr std::size_t kMostDigits = 300;
  if (field.starts_with('-')) field.remove_prefix(1);
  const std::size_t digits = std::count_if(field.begin(), field.end(), is_digit);
  return digits - 1 < kMostDigits && (digits == field.size() || (digits + 1 == field.size() &&
                                                                 field.find('.') != std::string_view::npos));
}

/// Accepts either decimal mark, thousands that the other one groups, and Fortran's D for an exponent.
std::optional<double> to_finite(std::string_view field) {
  if (field.empty() || field[0] > '9') return std::nullopt;
  std::optional<double> value = parse_all<double>(field);
  if (!value && !field.ends_with(',')) {
    std::string respelt = lower_case(field);
    if (const std::size_t at = field.find_last_of(".,"); at != std::string_view::npos) {
      const char other = field[at] == '.' ? ',' : '.';
      if (is_grouped(field.substr(0, at), other)) std::erase(respelt, other);
    }
    std::replace(respelt.begin(), respelt.end(), ',', '.');
    for (const char* exponent : {"d+", "d-"}) {
      if (const std::size_t at = respelt.find(exponent); at != std::string::npos) respelt[at] = 'e';
    }
    value = parse_all<double>(respelt);
  }
  return value && std::isfinite(*value) ? value : std::nullopt;
}

/// Takes a line that was split at blanks. From a word on that shows another separator, the blanks are
/// probably within labels, and "Route 66" must not count as a number.
void drop_labels(std::string_view text, Fields& fields) {
  const bool has_tab = text.find('\t') != std::string_view::npos;
  const auto starts_labels = [&](std::string_view field) {
    return (has_tab || field.find_first_of(",;|") != std::string_view::npos) && !is_number(field);
  };
  const auto labels = std::find_if(fields.begin(), fields.end(), starts_labels);
  const bool starts_with_label =
      labels != fields.end() && std::count_if(fields.begin(), labels, is_number) < 2;
  fields.erase(starts_with_label ? fields.begin() : labels, fields.end());
}

/// Takes a line that was split at commas. The 5 of "Ada;80,5" is no number of its own.
void drop_decimals(Fields& fields) {
  for (std::size_t k = fields.size(); k-- > 1;) {
    if (fields[k - 1].find_first_of(";\t") != std::string_view::npos && is_digit(fields[k - 1].back()))
      fields[k] = "";
  }
}

/// Whether a line's first field is rather a row of its own, as the A,B,11 of "A,B,11;12" is. What follows is
/// then the rest of a list.
bool holds_a_row(std::string_view field) {
  const std::size_t last = field.find_last_of("\t,;|");
  return last != std::string_view::npos && field.find(field[last]) != last &&
         is_number(field.substr(last + 1)) && !is_number(field);
}

/// Counts the numbers that some lines would have with a given separator.
struct NumberCensus {
  std::size_t numbers = 0, with_comma = 0, with_clear_comma = 0, with_clear_point = 0;
  std::size_t lines_split = 0;
  std::size_t names = 0, like_header = 0;  // These count the header's names, and the rows of that width.
  bool splits_last = false, last_has_number = false, last_is_numbers = false;

  NumberCensus(const std::vector<Line>& lines, char separator) {
    Fields fields;
    for (const Line& line : lines) {
      const std::string_view text =
          line.text.substr(0, std::min(line.text.find(" {'"), line.text.find(" {\"")));
      if (!Dialect{separator}.try_split(text, fields)) continue;
      if (separator == kBlanks) drop_labels(text, fields);
      if (!is_blank(separator) && fields.size() > 1 && text[0] != '"' && holds_a_row(fields[0]))
        fields.clear();
      if (separator == ',') drop_decimals(fields);
      splits_last =
          text.find(separator) != std::string_view::npos && (fields.size() > 1 || text.ends_with(separator));
      lines_split += splits_last ? 1 : 0;
      const std::size_t before = numbers;
      for (const std::string_view field : fields) add(field);
      last_has_number = numbers > before;
      last_is_numbers = fields.size() > 1 && numbers == before + fields.size();
      if (&line == lines.data() && separator != kBlanks && splits_last && !last_has_number)
        names = fields.size();
      else
        like_header += names > 2 && fields.size() == names ? 1 : 0;
    }
  }

  void add(std::string_view field) {
    if (!is_number(field)) return;
    ++numbers;
    const std::size_t at = field.find_last_of(".,");
    if (at == std::string_view::npos) return;
    with_comma += field[at] == ',';
    if (!is_grouped(field, field[at])) ++(field[at] == ',' ? with_clear_comma : with_clear_point);
  }

  /// 1,5 is worth more than one number and less than two, so "1,5 2,5" and "1,5" both have two fields.
  std::size_t score() const { return 2 * numbers + with_comma; }
};

}  // namespace

std::optional<std::uint64_t> to_whole(std::string_view field) {
  if (const auto whole = parse_all<std::uint64_t>(field)) return whole;
  if (const std::size_t point = field.find_last_not_of('0');
      point != std::string_view::npos && field[point] == '.')
    return parse_all<std::uint64_t>(field.substr(0, point));

  // From 1e11 on, spreadsheets export numbers in this notation with only their first digits.
  const std::optional<double> real = parse_all<double>(field);
  if (!real || !(*real >= 0 && *real < 1e11) || *real != std::floor(*real)) return std::nullopt;
  return static_cast<std::uint64_t>(*real);
}

bool is_number(std::string_view field) { return is_plain_decimal(field) || to_finite(field).has_value(); }

bool is_missing(std::string_view field) {
  constexpr std::string_view kWords[] = {"",     "na",  "n/a",  "<na>", "nan", "-nan",
                                         "null", "\\n", "none", "?",    "-",   "."};
  if (!field.empty() && is_digit(field.back())) return false;
  return std::count(std::begin(kWords), std::end(kWords), lower_case(field.substr(0, 5))) != 0 ||
         starts_with_spreadsheet_error(field);
}

bool is_name(std::string_view field) {
  const auto is_letter = [](unsigned char c) { return std::isalpha(c) != 0 || c >= 0x80; };
  return is_word(field) &&
         (std::any_of(field.begin(), field.end(), is_letter) ||
          (is_digit(field.back()) && field.find_first_not_of("0123456789.:/_+-#") == std::string_view::npos));
}

void drop_comment(Fields& fields) {
  const auto starts_comment = [](std::string_view field) { return Line{{}, field}.is_comment(); };
  if (fields.size() > 2)
    fields.erase(std::find_if(fields.begin() + 2, fields.end(), starts_comment), fields.end());
}

Dialect Dialect::guess(const std::vector<Line>& lines, std::optional<char> given) {
  constexpr std::size_t kSampleBytes = 1 << 16;
  std::vector<Line> sample;
  for (std::size_t k = end_of_preamble(lines), bytes = 0; k < lines.size() && bytes < kSampleBytes; ++k) {
    if (!lines[k].has_content()) continue;
    sample.push_back(lines[k]);
    bytes += lines[k].text.size();
  }
  // Every row may start with #.
  if (sample.size() < 2)
    std::copy_if(lines.begin(), lines.end(), std::back_inserter(sample),
                 std::mem_fn(&Line::has_mark_in_word));

  char separator = given.value_or(kBlanks);
  NumberCensus best(sample, separator);
  for (const char candidate : {',', '|', ';', '\t'}) {
    const auto has_it = [&](const Line& line) { return line.text.find(candidate) != std::string_view::npos; };
    if (given || std::none_of(sample.begin(), sample.end(), has_it)) continue;
    const NumberCensus census(sample, candidate);
    const bool splits_more =
        census.lines_split >= (separator == kBlanks ? (sample.size() + 1) / 2 : best.lines_split);
    // Where the data has only names, the numbers in a title say nothing.
    const bool is_tie = census.score() == best.score() || (census.splits_last && !best.last_has_number);
    // A header that fits the rows decides, unless the rival leaves nothing but numbers in them.
    const bool fits = 2 * census.like_header >= sample.size();
    const bool decides =
        fits != (2 * best.like_header >= sample.size()) && !(fits ? best : census).last_is_numbers;
    const bool is_better = decides ? fits : census.score() > best.score() || (is_tie && splits_more);
    if (census.lines_split == 0 || !is_better) continue;
    separator = candidate;
    best = census;
  }
  // Spreadsheets take to semicolons where the comma is the decimal mark.
  const bool implied = separator == ';' && best.with_comma > 0 && best.with_clear_point == 0;
  return {separator, implied || best.with_clear_comma > best.with_clear_point};
}

bool Dialect::try_split(std::string_view text, Fields& fields) const {
  // Lines typed into a file with tabs often have spaces instead.
  const bool by_blanks =
      separator == kBlanks || (separator == '\t' && text.find('\t') == std::string_view::npos);
  const auto separates = [&](char c) { return by_blanks ? is_blank(c) : c == separator; };

  fields.clear();
  while (!text.empty()) {
    while (!text.empty() && is_blank(text[0]) && (by_blanks || text[0] != separator)) text.remove_prefix(1);
    if (fields.size() >= 2 && text.starts_with('{') && trimmed(text).ends_with('}')) {
      fields.push_back(trimmed(text));
      break;
    }
    const bool quoted = text.starts_with('"');
    const auto [inside, bare] = scree::detail::CsvField::take(text, separates);
    if (quoted && !trimmed(bare).empty()) return false;
    fields.push_back(trimmed(quoted ? inside : bare));
  }
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
  return true;
}

void Dialect::split(const Line& line, Fields& fields) const {
  if (!try_split(line.text, fields))
    line.refuse("a quote is not closed at the end of its field in ", excerpt(line.text),
                R"(; a quote on its own is written """")");
}

double Dialect::number(const Line& line, std::string_view field, std::string_view what) const {
  const std::optional<double> value = to_finite(field);
  if (!value) line.refuse(what, " is ", excerpt(field), ", which is not a finite number");
  if (is_grouped(field, decimal_comma ? '.' : ',')) {
    line.refuse(what, " is ", excerpt(field),
                ", which may have decimals or thousands; write it without grouping, ",
                "and with the file's decimal ", decimal_comma ? "comma" : "point");
  }
  return *value;
}

}  // namespace io
