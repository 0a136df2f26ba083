#include "io/edge_list.hpp"

#include <algorithm>
#include <set>

namespace io {
namespace {

/// Makes the table, and makes it again if its tabs turn out only to line up the columns.
EdgeColumns judge(GraphReader& reader, std::optional<Table>& made) {
  const TableOptions& options = reader.options.table;
  Table& table = made.emplace(reader.text, options, Table::Holds::edges, reader.dialect);
  EdgeColumns columns(table, options.columns);
  const auto has_ends = [&](const Row& row) {
    return !row[columns.ends.from].empty() && !row[columns.ends.to].empty();
  };
  if (reader.dialect.separator != '\t' || options.separator || table.rows.empty() || table.any_row(has_ends))
    return columns;
  reader.dialect.separator = kBlanks;
  return judge(reader, made);
}

/// Blanks may be within the names of an adjacency list if it has another separator too, or if NetworkX wrote
/// it, which gives each vertex a line, and some word starts none.
void doubt_blanks(GraphReader& reader, const std::vector<Fields>& sample) {
  std::set<std::string_view> heads;
  for (const Fields& words : sample) heads.insert(words[0]);
  const bool lists_all =
      reader.text.head_is_whole_file() && reader.head.size() > 1 && reader.head[1].text.starts_with("# GMT ");
  Fields cells;
  auto words = sample.begin();
  for (const Line& line : reader.head) {
    if (!line.has_content()) continue;
    const Fields& all = *words++;
    const bool is_cut = reader.dialect.try_split(line.text, cells) && cells.size() < all.size() &&
                        line.text.find(':') == std::string_view::npos;
    if (is_cut ||
        (lists_all && std::any_of(all.begin(), all.end(), [&](auto word) { return !heads.contains(word); })))
      return reader.doubts.add(line,
                               "each word is taken for a vertex; if names have spaces, put them in quotes, "
                               "or choose a --separator");
  }
}

}  // namespace

EdgeList::EdgeList(GraphReader& reader)
    : reader_(reader), columns_(judge(reader, table_)), first_line_(table_->first_line) {
  Table& table = *table_;
  const GraphFileOptions& options = reader.options;
  const bool is_konect = reader.take_declared_direction();
  if (table.rows.empty()) return;

  const bool has_sure_shape =
      columns_.ends_are_clear || options.format == "edges" || reader.has_vertex_list();
  if (!has_sure_shape && !is_konect) check_for_matrix(table);
  set_count_line_aside();
  const auto [from, to] = columns_.ends;
  std::vector<Fields> ends;
  for (const Row& row : table.rows) ends.push_back({row[from], row[to]});
  reader.judge_vertices(ends, from < table.header.size() && declares_text(table.header[from]));
  if (!has_sure_shape) check_rows(table, reader.has_names());
  const auto divides = [&](const Line& line) {
    return line.text == "#" && line.number > table.rows[0].line.number;
  };
  if (!has_sure_shape && reader.has_names() && std::any_of(reader.head.begin(), reader.head.end(), divides))
    table.doubt(
        "the rows above the line \"#\" are taken for edges; if they list vertices, as in TGF, remove them, "
        "and otherwise use --format edges");

  columns_.choose_weight(table, options.table.columns, options.keeps_weights);
  usually_weighted_ = table.any_row([&](const Row& row) { return !columns_.weight_in(row.cells).empty(); });
  const auto name = [&](std::size_t k) {
    return table.rows[0][k].starts_with('{') ? columns_.attribute
           : k < table.columns.size()        ? table.columns[k].name
                                             : app::text("column ", k + 1);
  };
  reader.graph.columns = {name(from), name(to)};
  if (usually_weighted_) reader.graph.columns.push_back(name(columns_.weight.value_or(0)));
}

/// Textbooks and contests start a list with the numbers of vertices and edges, so no id is greater.
void EdgeList::set_count_line_aside() {
  Table& table = *table_;
  const Row& row = table.rows[0];
  if (table.rows.size() < 3 || row.size() < 2 || row.size() > 3 || !table.header.empty() ||
      reader_.options.table.header == false || reader_.has_vertex_list())
    return;
  const auto is_count = [](std::string_view cell) { return to_whole(cell).has_value(); };
  const auto greatest = [](const Row& any) { return std::max(to_whole(any[0]), to_whole(any[1])); };
  if (!std::all_of(row.cells.begin(), row.cells.end(), is_count) ||
      table.any_row([&](const Row& other) { return greatest(other) > greatest(row); }))
    return;
  count_line_ = row;
  first_line_ = row.line.number + 1;
  table.rows.erase(table.rows.begin());
}

/// The line does count them if it adds up and is unlike the rows below it.
void EdgeList::settle_count_line() {
  const Row& row = *count_line_;
  const std::uint64_t edges = reader_.rt.all_reduce(reader_.graph.edges.size(), scree::Op::sum);
  const bool adds_up = std::any_of(row.cells.begin(), row.cells.end(),
                                   [&](std::string_view cell) { return to_whole(cell) == edges; });
  const bool has_own_width = table_->all_rows([&](const Row& other) { return other.size() != row.size(); });
  const bool counts =
      adds_up && (has_own_width || table_->all_rows([](const Row& other) { return is_name(other[0]); }));
  if (adds_up || has_own_width) {
    table_->doubts.add(row.line, excerpt(row.line.text),
                       counts ? " is taken for the numbers of vertices and edges, and a vertex without edges "
                                "is left out; if it is an edge, use --no-header"
                              : " is taken for an edge; if it counts the vertices and edges, use --header");
  }
  reader_.text.sieve.counts.titles += counts ? 1 : 0;
  reader_.rt.collectively([&] {
    if (reader_.rt.pe() == 0 && !counts) read(row.line);
  });
}

double EdgeList::weight_of(const Line& line) {
  const std::string_view field = columns_.weight_in(fields_);
  if (field.empty() == usually_weighted_) unusual_.add(line);
  if (field.empty() || (!reader_.options.keeps_weights && !is_number(field))) return 1;

  const auto all_digits = [](std::string_view text) {
    return std::all_of(text.begin(), text.end(), is_digit);
  };
  if (reader_.dialect.separator == ',' && table_->header.size() + 1 == fields_.size() &&
      columns_.weight == fields_.size() - 2 && all_digits(field) && all_digits(fields_.back())) {
    line.refuse("one field more than the header has; if ", field, ',', fields_.back(),
                " is the weight, write it with a decimal point");
  }
  return reader_.weight(line, field);
}

void EdgeList::read(const Line& line) {
  reader_.dialect.split(line, fields_);
  if (is_blank(reader_.dialect.separator)) drop_comment(fields_);
  const auto [from, to] = columns_.ends;
  if (fields_.size() <= std::max(from, to))
    line.refuse("expected two vertices, not ", excerpt(line.text),
                "; put # before a line that is no edge, or use --format adjacency");
  reader_.graph.edges.push_back(
      {reader_.vertex(line, fields_[from]), reader_.vertex(line, fields_[to]), weight_of(line)});
  if (columns_.direction) is_undirected_.push_back(columns_.is_undirected(fields_));
}

PlainEdges EdgeList::plain_edges() const {
  const bool in_usual_order =
      columns_.ends.from == 0 && columns_.ends.to == 1 && columns_.weight.value_or(2) == 2;
  const bool is_plain = in_usual_order && !columns_.direction && !reader_.has_names();
  return reader_.plain_edges(is_plain ? first_line_ : UINT64_MAX, !columns_.weight    ? Weight::ignored
                                                                  : usually_weighted_ ? Weight::required
                                                                                      : Weight::absent);
}

void EdgeList::apply_directions() {
  Edges& edges = reader_.graph.edges;
  const bool all = std::find(is_undirected_.begin(), is_undirected_.end(), false) == is_undirected_.end();
  reader_.graph.undirected |= reader_.rt.all_reduce(int{all}, scree::Op::min) != 0;
  reader_.rt.collectively([&] {
    for (std::size_t i = 0; i < is_undirected_.size() && !reader_.graph.undirected; ++i) {
      if (const Edge edge = edges[i]; is_undirected_[i]) edges.push_back({edge.to, edge.from, edge.weight});
    }
  });
}

void EdgeList::finish() {
  scree::Runtime& rt = reader_.rt;
  if (count_line_) settle_count_line();
  const std::uint64_t edges = rt.all_reduce(reader_.graph.edges.size(), scree::Op::sum);
  if (columns_.direction) apply_directions();

  if (const Occurrences unusual = unusual_.of_all(rt); unusual.count != 0 && reader_.options.keeps_weights) {
    table_->doubts.add({reader_.text.path(), {}, unusual.first}, "there is ", usually_weighted_ ? "no" : "a",
                       " weight here; ", "the edges without one, ",
                       usually_weighted_ ? unusual.count : edges - unusual.count, " of ", edges,
                       ", are given 1");
  }
  reader_.doubts.add(table_->finish(rt));
}

void read_edge_list(GraphReader& reader) {
  EdgeList list(reader);
  reader.text.for_each_line(
      list.first_line(), reader.dialect.separator, [&](const Line& line) { list.read(line); },
      list.plain_edges());
  list.finish();
}

/// Each line has a vertex and its neighbours, as NetworkX and Graphalytics' tests write them.
void read_adjacency_list(GraphReader& reader) {
  const auto words = [&](const Line& line) {
    Fields all = reader.words(line);
    if (reader.options.table.separator || line.text.find('"') != std::string_view::npos) {
      reader.dialect.split(line, all);
      std::erase(all, "");
    }
    if (all.empty()) line.refuse("expected a vertex, not ", excerpt(line.text));
    if (all.size() > 1 && is_among(all[1], ": ->")) all.erase(all.begin() + 1);
    if (all[0].ends_with(':')) all[0].remove_suffix(1);
    return all;
  };
  std::vector<Fields> sample;
  for (const Line& line : reader.head) {
    if (line.has_content()) sample.push_back(words(line));
  }
  reader.judge_vertices(sample, false);
  if (reader.has_names() && !reader.options.table.separator) doubt_blanks(reader, sample);
  reader.take_declared_direction();
  reader.text.for_each_line(1, kBlanks, [&](const Line& line) {
    const Fields all = words(line);
    const std::uint64_t from = reader.vertex(line, all[0]);
    reader.graph.vertices.listed.push_back(from);
    for (std::size_t k = 1; k < all.size(); ++k)
      reader.graph.edges.push_back({from, reader.vertex(line, all[k]), 1});
  });
}

}  // namespace io
