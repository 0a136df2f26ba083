#include "io/edge_list.hpp"

#include <algorithm>

namespace io {
namespace {

using Names = std::initializer_list<std::string_view>;

/// Returns the first column whose name, in letters and digits only, is a stem followed by an ending.
std::optional<std::size_t> column_named(const Fields& header, Names stems, Names endings) {
  for (std::size_t column = 0; column < header.size(); ++column) {
    std::string name = lower_case(header[column].substr(0, header[column].find_first_of("([")));
    std::erase_if(name, [](unsigned char c) { return std::isalnum(c) == 0; });
    for (const std::string_view stem : stems) {
      if (name.starts_with(stem) && std::count(endings.begin(), endings.end(), name.substr(stem.size())) != 0)
        return column;
    }
  }
  return std::nullopt;
}

bool starts_like_a_number(std::string_view field) {
  return is_number(field) || (!field.empty() && is_digit(field[0]));
}

bool is_header(const Fields& fields) {
  return fields.size() >= 2 && std::none_of(fields.begin(), fields.end(), starts_like_a_number);
}

/// Whether a line that is not an edge may have been meant as one.
bool is_like_an_edge(const Fields& fields) {
  if (fields.size() >= 2) return starts_like_a_number(fields[0]) || starts_like_a_number(fields[1]);
  const auto is_letter = [](unsigned char c) { return std::isalpha(c) != 0; };
  return !fields.empty() && starts_like_a_number(fields[0]) &&
         std::none_of(fields[0].begin(), fields[0].end(), is_letter);
}

}  // namespace

EdgeColumns::EdgeColumns(GraphReader& reader) : reader_(reader) {
  std::vector<Line> head = reader.text.head(reader.dialect.separator);
  const Line* first = find_first_edge(head);
  if (first == nullptr && reader.dialect.separator == '\t') {  // Tabs may only line up columns.
    reader.dialect.separator = kBlanks;
    head = reader.head;
    first = find_first_edge(head);
  }
  if (first != nullptr) {
    first_line_ = first->number;
    reader.pass_over_titles(*first);
    return;
  }
  // With no edge in sight, a first line of words is the header, and parse() says what is wrong with the next.
  const auto top = std::find_if(head.begin(), head.end(), std::mem_fn(&Line::has_content));
  if (top != head.end() && reader.dialect.try_split(top->text, fields_) && is_header(fields_))
    first_line_ = top->number + 1;
}

/// Lines above the first edge are titles. One that is like an edge is taken for a damaged edge, unless a
/// header follows it, or it starts with a word and a blank line follows it.
const Line* EdgeColumns::find_first_edge(const std::vector<Line>& head) {
  std::vector<Fields> headers;
  const Line* damaged = nullptr;
  for (const Line& line : head) {
    if (line.is_empty() && damaged != nullptr && !starts_like_a_number(trimmed(damaged->text)))
      damaged = nullptr;
    if (!line.has_content()) continue;
    // With a misplaced quote, the fields before it still show what the line is.
    if (reader_.dialect.try_split(line.text, fields_) && is_header(fields_)) {
      headers.push_back(fields_);
      damaged = nullptr;
      continue;
    }

    constexpr std::size_t kMostHeaders = 32;
    if (headers.size() > kMostHeaders) return nullptr;
    layout_ = {};
    for (const Fields& header : headers) follow_header(header, fields_);
    if (std::max(layout_.from, layout_.to) < fields_.size() && is_number(fields_[layout_.from]) &&
        is_number(fields_[layout_.to]))
      return damaged != nullptr ? damaged : &line;
    if (damaged == nullptr && is_like_an_edge(fields_)) damaged = &line;
  }
  return nullptr;
}

void EdgeColumns::follow_header(const Fields& header, const Fields& row) {
  // Between blanks, the words of a title would pass for the names of columns.
  if (reader_.dialect.separator == kBlanks && header.size() != row.size()) return;
  layout_.named_columns = std::max(layout_.named_columns, header.size());

  const Names endings = {"", "id", "node", "nodeid", "vertex", "vertexid"};
  const auto from = column_named(
      header, {"source", "src", "from", "origin", "startnode", "startid", "id1", "node1"}, endings);
  const auto to = column_named(
      header, {"target", "dst", "dest", "destination", "to", "endnode", "endid", "id2", "node2"}, endings);
  if (from && to) {
    layout_.from = *from;
    layout_.to = *to;
  } else if (header.size() >= 3 && header[0].empty() && !header[1].empty() && !header[2].empty()) {
    // pandas and R put row numbers in a first column with no name.
    layout_.from = 1;
    layout_.to = 2;
  }

  if ((from && to) || header.size() == row.size()) find_weight(header, row);
}

/// The weight's column has that name, or else follows the vertices, unless that column has labels.
void EdgeColumns::find_weight(const Fields& header, const Fields& row) {
  const std::size_t next = std::max(layout_.from, layout_.to) + 1;
  const bool next_has_label = next < std::min(header.size(), row.size()) && !row[next].empty() &&
                              !starts_like_a_number(row[next]) && row[next][0] != '{';
  auto named = column_named(header, {"weight", "edgeweight"}, {"", "s"});
  if (!named && (next != 2 || next_has_label))
    named = column_named(header, {"length", "distance", "dist", "cost", "value", "w"}, {""});
  layout_.weight = named.value_or(next);
  layout_.has_labels = !named && next_has_label;
}

double EdgeColumns::weight_of(const Line& line) const {
  if (layout_.weight >= fields_.size() || fields_[layout_.weight].empty()) return 1;
  const std::string_view field = fields_[layout_.weight];
  if (layout_.has_labels) {
    if (!reader_.options.weights_are_lengths || !is_number(field)) return 1;
    line.refuse("column ", layout_.weight + 1, " has a number here, but a word at line ", first_line_,
                ", so it is not clear whether it has weights");
  }
  const char separator = reader_.dialect.separator;
  if (is_blank(separator) && Line{{}, field}.is_comment()) return 1;

  if (field.starts_with('{')) {  // NetworkX writes an edge's attributes as a Python dictionary.
    constexpr std::string_view kKey = "'weight':";
    const std::size_t key = line.text.find(kKey);
    if (key == std::string_view::npos) return 1;
    const std::string_view rest = line.text.substr(key + kKey.size());
    return reader_.weight(line, trimmed(rest.substr(0, rest.find_first_of(",}"))));
  }

  const auto all_digits = [](std::string_view text) {
    return std::all_of(text.begin(), text.end(), is_digit);
  };
  if (separator == ',' && layout_.named_columns == layout_.weight + 1 &&
      fields_.size() == layout_.weight + 2 && all_digits(field) && all_digits(fields_.back())) {
    line.refuse("one field more than the header has; if ", field, ',', fields_.back(),
                " is the weight, write it with a decimal point");
  }
  return reader_.weight(line, field);
}

Edge EdgeColumns::parse(const Line& line) {
  reader_.dialect.split(line, fields_);
  if (fields_.size() <= std::max(layout_.from, layout_.to))
    line.refuse("expected two vertices, not ", excerpt(line.text));
  return {reader_.vertex(line, fields_[layout_.from]), reader_.vertex(line, fields_[layout_.to]),
          weight_of(line)};
}

PlainEdges EdgeColumns::plain_edges() const {
  const bool in_usual_order =
      layout_.from == 0 && layout_.to == 1 && layout_.weight == 2 && !layout_.has_labels;
  return reader_.plain_edges(in_usual_order ? first_line_ : UINT64_MAX, Weight::optional);
}

void read_edge_list(GraphReader& reader) {
  EdgeColumns columns(reader);
  reader.text.for_each_line(
      columns.first_line(), reader.dialect.separator,
      [&](const Line& line) { reader.graph.edges.push_back(columns.parse(line)); }, columns.plain_edges());
}

/// Each line has a vertex and its neighbours, as NetworkX and Graphalytics' tests write them.
void read_adjacency_list(GraphReader& reader) {
  reader.text.for_each_line(1, kBlanks, [&](const Line& line) {
    const Fields& words = reader.words(line);
    const std::uint64_t from = reader.vertex(line, words[0]);
    reader.graph.vertices.listed.push_back(from);
    for (std::size_t k = 1; k < words.size(); ++k)
      reader.graph.edges.push_back({from, reader.vertex(line, words[k]), 1});
  });
}

}  // namespace io
