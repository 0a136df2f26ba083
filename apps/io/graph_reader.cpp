#include "io/graph_reader.hpp"

#include <algorithm>
#include <filesystem>

#include "tools/common/csv.hpp"

namespace io {

GraphReader::GraphReader(scree::Runtime& runtime, const std::string& path,
                         const GraphFileOptions& file_options)
    : rt(runtime),
      options(file_options),
      text(runtime, path, file_options.reading),
      head(text.head()),
      dialect(Dialect::guess(head, options.table.separator)) {
  graph.edges = Edges(options.keeps_weights);
}

const Fields& GraphReader::words(const Line& line) {
  const auto separates = [&](char c) { return is_blank(c) || c == dialect.separator; };
  words_.clear();
  for (auto at = line.text.begin(), end = line.text.end();
       (at = std::find_if_not(at, end, separates)) != end;) {
    const auto start = std::exchange(at, std::find_if(at, end, separates));
    words_.emplace_back(start, at);
  }
  return words_;
}

std::uint64_t GraphReader::whole(const Line& line, std::string_view field, std::string_view what) {
  const std::optional<std::uint64_t> value = to_whole(field);
  if (!value)
    line.refuse(what, " is ", excerpt(field), ", not a whole number from 0 to 2^64 - 1 in plain digits");
  return *value;
}

void GraphReader::refuse_vertex(const Line& line, std::string_view field, std::string_view cause) const {
  line.refuse("a vertex is ", excerpt(field), cause,
              field.empty() && dialect.separator == '\t'
                  ? "; if tabs only line up the columns, use --separator space"
              : field.find_first_of("([") == 0 ? "; remove the brackets with tr -d '[]()'"
              : names_                         ? ""
                                               : "; see --names, --columns and --format");
}

std::uint64_t GraphReader::number_of_name(const Line& line, std::string_view field) {
  if (field.size() > VertexNames::kMaxBytes)
    line.refuse("the name ", excerpt(field), " is longer than the limit of ", VertexNames::kMaxBytes,
                " bytes");
  const auto is_binary = [](unsigned char c) { return c < ' ' && c != '\t' && c != '\n'; };
  if (field.empty() || std::any_of(field.begin(), field.end(), is_binary) ||
      (field[0] == '#' && starts_with_spreadsheet_error(field)))
    refuse_vertex(line, field, ", which is no name");
  const bool has_doubled_quotes = field.find('"') != std::string_view::npos &&
                                  field.data() != line.text.data() && *(field.data() - 1) == '"';
  return has_doubled_quotes ? names_->number(scree::detail::undoubled(field)) : names_->number(field);
}

std::uint64_t GraphReader::vertex(const Line& line, std::string_view field) {
  if (names_) return number_of_name(line, field);
  const std::optional<std::uint64_t> number = to_whole(field);
  if (!number && may_have_names_) {
    if (!is_name(field))
      refuse_vertex(line, field, ", not a whole number from 0 to 2^64 - 1 in plain digits");
    names_among_ids_.add(line);
    return 0;
  }
  const std::uint64_t id = number ? *number : whole(line, field, "a vertex");
  if (declaring_format_.empty()) return id;
  if (id == 0) line.refuse("vertex 0, but ", declaring_format_, " counts from 1");
  if (id > graph.vertices.count)
    line.refuse("vertex ", id, ", but the header declares ", graph.vertices.count);
  return id;
}

double GraphReader::weight(const Line& line, std::string_view field) const {
  const double value = dialect.number(line, field, "the weight");
  if (options.weights_are_lengths && value < 0)
    line.refuse("the weight ", field, " is negative, and shortest paths need weights of 0 or more");
  if (options.weights_are_lengths && value > kLongestArc)
    line.refuse("the weight ", field, " is above ", kLongestArc);
  return value;
}

PlainEdges GraphReader::plain_edges(std::uint64_t first_line, Weight weight, std::string_view lead) {
  const bool declared = !declaring_format_.empty();
  return {graph.edges,
          first_line,
          lead,
          dialect,
          weight,
          declared ? 1U : 0U,
          declared ? graph.vertices.count : UINT64_MAX};
}

void GraphReader::declare_vertices(const Line& header, std::string_view count, std::string_view format) {
  graph.vertices.count = whole(header, count, "the number of vertices");
  declaring_format_ = format;
  if (graph.vertices.count == 0) header.refuse("the graph has no vertices");
  if (graph.vertices.count > kMaxVertices)
    header.refuse(graph.vertices.count, " vertices declared, but the limit is ", kMaxVertices);
}

void GraphReader::expect_edges(const Line& header, std::uint64_t declared, std::string_view noun) const {
  const std::uint64_t found = rt.all_reduce(graph.edges.size(), scree::Op::sum);
  if (found != declared) header.refuse(declared, ' ', noun, " declared, ", found, " found");
}

void GraphReader::expect_evidence_of_vertices(const Line& header) const {
  constexpr std::uint64_t kOnTrust = 1 << 24, kPerEdge = 16;
  const std::uint64_t edges = rt.all_reduce(graph.edges.size(), scree::Op::sum);
  if (graph.vertices.count <= kOnTrust + kPerEdge * edges) return;
  header.refuse(graph.vertices.count, " vertices declared for ", edges, " edges, but the limit is ", kOnTrust,
                " and ", kPerEdge, " for each edge");
}

void GraphReader::pass_over_titles(const Line& first) {
  text.sieve.counts.titles = std::count_if(head.begin(), head.end(), [&](const Line& line) {
    return line.number < first.number && line.has_content();
  });
}

bool GraphReader::take_declared_direction() {
  constexpr std::string_view kUndirected =
      "undirected undirectedgraph undirectednetwork undirectedweightedgraph undirectedunweightedgraph sym "
      "symunweighted symweighted sympositive symposweighted symsigned symmultisigned symmultiweighted "
      "symdynamic";
  bool is_konect = false;
  for (auto line = head.begin(); line != head.end() && !line->has_content(); ++line) {
    // A declaration is a whole comment, or all of it up to a value.
    const std::size_t cut = std::min(line->text.find_first_of(":="), line->text.size());
    const std::string key = key_of(line->text.substr(0, cut));
    const std::string_view value = line->text.substr(cut);
    const bool denies = is_among(key_of(value.substr(0, value.find_first_of(",;"))), "false* f no n 0 off");
    graph.undirected |= is_among(key, denies ? "directed isdirected" : kUndirected);
    is_konect |= is_among(line->text.substr(0, line->text.find(' ', 2)), "*sym *bip");
    if (trimmed(line->text).starts_with("% bip "))
      doubts.add(*line, "the graph is bipartite, but the same id in both columns is taken for one vertex");
  }
  return is_konect;
}

/// One line with a name among lines of numbers is more likely damaged, which finish_vertices() will say.
void GraphReader::judge_vertices(const std::vector<Fields>& lines, bool are_declared_text) {
  if (has_vertex_list()) return;
  may_have_names_ = true;
  std::size_t named = 0;
  std::string_view padded, grouped;
  for (const Fields& vertices : lines) {
    named += std::any_of(vertices.begin(), vertices.end(), is_name) ? 1 : 0;
    for (const std::string_view id : vertices) {
      if (id.size() > 1 && id[0] == '0' && is_digit(id[1])) padded = id;
      if (id.ends_with(".000") && (dialect.separator == ';' || dialect.decimal_comma)) grouped = id;
    }
  }
  const bool starts_with_names =
      named == 1 && (lines.size() == 1 || std::all_of(lines[0].begin(), lines[0].end(), is_name));
  const bool is_declared = are_declared_text && !padded.empty();
  if (options.table.names || is_declared || named > 1 || starts_with_names) {
    names_.emplace();
  } else if (!padded.empty()) {
    doubts.findings.push_back(app::text(text.path(), ": the vertex ", excerpt(padded),
                                        " loses its leading zeros; --names keeps them"));
  } else if (!grouped.empty()) {
    doubts.findings.push_back(
        app::text(text.path(), ": the point in the vertex ", excerpt(grouped),
                  " is taken for a decimal point; if it groups thousands, use --names"));
  }
}

bool GraphReader::finish_vertices() {
  if (const Occurrences strays = names_among_ids_.of_all(rt); strays.count != 0) {
    std::error_code unknown;
    const bool is_file = std::filesystem::is_regular_file(split_input_path(text.path()).file, unknown);
    if (strays.count > 1 && rt.broadcast(is_file, 0)) return false;
    Line{text.path(), {}, strays.first}.refuse(
        "a vertex here is a word, among vertices that are numbers; if it is a name, use --names");
  }
  if (!names_) return true;
  std::move(*names_).rank(rt, graph);
  return true;
}

}  // namespace io
