#include "io/edge_columns.hpp"

namespace io {
namespace {

constexpr std::string_view kWeights = "weight weights edgeweight edgeweights";
constexpr std::string_view kLengths =
    "*length length* len *distance distance* dist *cost cost* *weight weight* value w wt *km *miles *meters "
    "*metres "
    "*duration duration* traveltime*";
// Columns with these names hold neither vertices nor lengths.
constexpr std::string_view kLabels =
    "id edge edgeid eid linkid rowid row index key fid gid objectid osmid no nr *timestamp ts unixts *date "
    "year *type label";
constexpr std::string_view kAttributes = "*rating *score *count *amount *time sign freq* capacity";
constexpr const char* kChoose = "; choose with --columns SOURCE,TARGET[,WEIGHT]";

/// NetworkX writes an edge's attributes as a Python dictionary, and others do as JSON. This calls
/// `visit(key, value)` for each, with the 2 of np.float64(2) or '2' as the value.
template <class Visit>
void for_each_attribute(std::string_view text, const Visit& visit) {
  constexpr std::string_view kQuotes = "'\"";
  constexpr std::size_t kLongestValue = 128;
  for (std::size_t colon = 1; (colon = text.find(':', colon + 1)) != std::string_view::npos;) {
    const std::size_t end = text.find_last_not_of(kQuotes, colon - 1) + 1;
    if (end == colon || end == 0) continue;
    const std::size_t start = text.find_last_of(kQuotes, end - 1) + 1;
    std::string_view value = text.substr(colon + 1, kLongestValue);
    value = value.substr(0, value.find_first_of(",}"));
    if (value.ends_with(')')) value.remove_prefix(value.rfind('(') + 1);
    visit(text.substr(start, end - start), scree::detail::trimmed(value, [](char c) {
            return c == ' ' || c == ')' || c == '\'' || c == '"';
          }));
  }
}

/// Returns the keys that have numbers in a column of dictionaries, as if they were columns.
std::vector<Column> attributes_in(const Table& table, std::size_t column) {
  constexpr std::size_t kMostKeys = 64;
  std::vector<Column> keys;
  for (const Row& row : table.rows) {
    for_each_attribute(row[column], [&](std::string_view key, std::string_view value) {
      const bool is_new =
          std::none_of(keys.begin(), keys.end(), [&](const Column& old) { return old.name == key; });
      if (is_new && keys.size() < kMostKeys && is_number(value))
        keys.push_back({std::string(key), key_of(key), 1, 0});
    });
  }
  return keys;
}

/// Whether it is a number with a currency's sign or a unit, such as $5.00 or 5 km.
bool is_amount(std::string_view cell) {
  const std::size_t start = cell.find_first_of("0123456789"), end = cell.find_last_of("0123456789") + 1;
  return end != 0 && std::isalpha(static_cast<unsigned char>(cell[0])) == 0 && !is_number(cell) &&
         is_number(cell.substr(start, end - start));
}

struct WeightChoice {
  std::optional<std::size_t> column;
  std::string doubt = {};
  bool refuses = false;  // No reading is the likelier one.
};

/// The weight is in the column of that name, or else in one that is named like a length, or else in `next`,
/// the one after the vertices, whose first cell is `sample`.
WeightChoice weight_among(const std::vector<Column>& columns, std::size_t next, std::string_view sample) {
  std::vector<std::size_t> lengths, others;
  std::optional<std::size_t> first_numeric;
  for (std::size_t k = 0; k < columns.size(); ++k) {
    if (is_among(columns[k].key, kWeights)) return {k};
    if (columns[k].numbers == 0) continue;
    if (k >= next && !first_numeric) first_numeric = k;
    if (is_among(columns[k].key, kLengths)) lengths.push_back(k);
    if (!is_among(columns[k].key, kLabels)) others.push_back(k);
  }
  const auto name = [&](std::size_t k) { return excerpt(columns[k].name); };
  if (lengths.size() == 1) return {lengths[0]};
  if (!lengths.empty()) {
    const bool refuses = lengths[0] != first_numeric;
    return {lengths[0],
            app::text("the weight ", refuses ? "may be " : "is taken from ", name(lengths[0]), ", but ",
                      name(lengths[1]), " fits too"),
            refuses};
  }

  const bool is_unnamed = next >= columns.size() || columns[next].key.empty();
  if (is_unnamed && (next >= columns.size() || columns[next].words == 0 || columns[next].numbers != 0))
    return {next};
  if (std::count(others.begin(), others.end(), next) != 0) {
    const bool says_nothing = columns[next].key.size() == 1 || is_digit(columns[next].key.back());
    return {next, says_nothing && others.size() == 1 ? "" : name(next) + " is taken for the weight"};
  }
  if (!others.empty())
    return {{},
            app::text("no column is named as the weight, but ", name(others[0]), " has numbers"),
            is_unnamed || first_numeric == next};

  const bool may_be_weight = is_unnamed || is_among(columns[next].key, kLengths);
  if (!may_be_weight && first_numeric != next) return {};
  return {{},
          app::text(name(next), ", with values such as ", excerpt(sample), ", is not taken for the weight"),
          may_be_weight && std::any_of(sample.begin(), sample.end(), is_digit)};
}

/// The vertices are in the columns that are named as a pair, and otherwise in the first two.
std::optional<Ends> ends_by_header(Table& table) {
  const std::size_t first = table.row_names;
  const NamedEnds named = find_ends(table.header, {});
  const auto is_other = [&](std::size_t k) {
    const std::string& key = table.columns[k].key;
    return is_among(key, kLabels) || is_among(key, kLengths) || key.ends_with("time");
  };
  const auto name = [&](std::size_t k) { return excerpt(table.columns[k].name); };
  if (named.are_clear) {
    // In tf,target,source the last column says where a row came from.
    const auto [from, to] = named.pairs[0];
    if (to > first && to - 1 != from && !is_other(to - 1) && table.overlap(from, to) == 0 &&
        (from > to || table.overlap(to - 1, to) > 0))
      table.doubt(name(from), " is taken for the source, though ", name(to - 1), " may be", kChoose);
    return named.pairs[0];
  }

  const Column &from = table.columns[first], &to = table.columns[first + 1];
  const bool starts_with_other = table.header.size() > first + 2 && (is_other(first) || is_other(first + 1));
  for (const Ends& ends : named.pairs) {
    const bool stands_out =
        named.pairs.size() == 1 &&
        (starts_with_other || std::min(ends.from, ends.to) <= first + (from.key.ends_with("id") ? 1 : 0));
    if (stands_out || std::max(ends.from, ends.to) == first + 1) return ends;
  }
  std::string doubt = app::text("it is not clear whether ", name(first), " and ", name(first + 1),
                                " are the vertices", kChoose);
  if (!starts_with_other && named.pairs.empty()) {
    bool is_doubtful = to.key.size() > 1 && is_among(to.key, kLengths);
    for (std::size_t k = first + 2; k < table.header.size(); ++k) {
      const std::string& key = table.columns[k].key;
      if (is_other(k) || is_among(key, kAttributes) || is_number(key)) continue;
      is_doubtful |= table.all_rows([&](const Row& row) { return !is_number(row[k]) || to_whole(row[k]); });
    }
    if (is_doubtful) table.doubt(doubt);
    return std::nullopt;
  }

  if (!named.pairs.empty())
    doubt += app::text(", such as ", name(named.pairs[0].from), ',', name(named.pairs[0].to));
  const bool is_tree = from.key == "id" && to.key.starts_with("parent");
  if (!is_tree && (starts_with_other || !from.is_numeric() || !to.is_numeric()))
    table.rows[0].line.refuse(doubt);
  table.doubt(doubt);
  return std::nullopt;
}

}  // namespace

EdgeColumns::EdgeColumns(Table& table, const std::vector<std::string>& wanted)
    : ends{table.row_names, table.row_names + 1} {
  if (!wanted.empty()) {
    if (wanted.size() != 2 && wanted.size() != 3)
      throw app::BadInput("--columns takes SOURCE,TARGET or SOURCE,TARGET,WEIGHT");
    ends = {table.at(wanted[0]), table.at(wanted[1])};
    if (ends.from == ends.to)
      throw app::BadInput("--columns names one column as both the source and the target");
    ends_are_clear = true;
  } else if (!table.rows.empty() && table.header.size() > ends.to) {
    const std::optional<Ends> named = ends_by_header(table);
    // Names such as a and b, or V1 and V2, may head any table.
    ends_are_clear = named && (table.columns[named->from].key.size() > 2 || named->from != ends.from ||
                               named->to != ends.to);
    ends = named.value_or(ends);
  }

  for (std::size_t k = 0; k < table.columns.size(); ++k) {
    const std::string& key = table.columns[k].key;
    if (k == ends.from || k == ends.to ||
        !is_among(key, "type edgetype direction directed isdirected *bidirectional"))
      continue;
    direction = k;
    undirected_words = key.ends_with("directed")        ? "false no 0 undirected"
                       : key.ends_with("bidirectional") ? "true yes 1"
                                                        : "undirected";
    if (table.any_row([&](const Row& row) { return is_undirected(row.cells); })) break;
  }
}

void EdgeColumns::choose_weight(Table& table, const std::vector<std::string>& wanted, bool is_used) {
  if (wanted.size() == 2) return;
  const std::size_t next = std::max(ends.from, ends.to) + 1;
  const bool has_dictionaries = table.any_row([&](const Row& row) { return row[next].starts_with('{'); });
  std::vector<Column> candidates = has_dictionaries ? attributes_in(table, next) : table.columns;
  if (wanted.size() == 3) {
    const bool is_key =
        has_dictionaries && std::any_of(candidates.begin(), candidates.end(),
                                        [&](const Column& key) { return key.name == wanted[2]; });
    weight = is_key ? next : table.at(wanted[2]);
    if (is_key) attribute = wanted[2];
    return;
  }

  WeightChoice choice;
  if (has_dictionaries) {
    candidates.push_back({"", "words", 0, 1});  // A key does not count for its place, so this stands there.
    choice = weight_among(candidates, candidates.size() - 1, {});
    if (choice.column) attribute = candidates[*choice.column].name;
    weight = next;
  } else {
    for (std::size_t k = 0; k < candidates.size(); ++k) {
      if (k < table.row_names || k == ends.from || k == ends.to) candidates[k] = {};
    }
    choice = weight_among(candidates, next, table.rows[0][next]);
    weight = choice.column;
    for (std::size_t k = next; !weight && choice.doubt.empty() && k < candidates.size(); ++k) {
      if (is_amount(table.rows[0][k]))
        choice.doubt = app::text(excerpt(candidates[k].name), ", with values such as ",
                                 excerpt(table.rows[0][k]), ", is not taken for the weight");
    }
    if (weight && *weight < table.header.size() && !candidates[*weight].key.empty() &&
        table.all_rows([&](const Row& row) { return weight_in(row.cells).empty(); }))
      choice.doubt = excerpt(candidates[*weight].name) + " is empty in the first rows, whose weights are 1";
  }
  if (is_used && choice.refuses) table.rows[0].line.refuse(choice.doubt, kChoose);
  if (is_used && !choice.doubt.empty()) table.doubt(choice.doubt, kChoose);
}

std::string_view EdgeColumns::weight_in(const Fields& row) const {
  std::string_view cell = weight && *weight < row.size() ? row[*weight] : "";
  if (!cell.starts_with('{')) return cell;
  for_each_attribute(std::exchange(cell, {}), [&](std::string_view key, std::string_view value) {
    if (key == attribute) cell = value;
  });
  return cell;
}

bool EdgeColumns::is_undirected(const Fields& row) const {
  return direction && *direction < row.size() && is_among(lower_case(row[*direction]), undirected_words);
}

}  // namespace io
