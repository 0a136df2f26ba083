#include "io/graph_reader.hpp"

#include <algorithm>

namespace io {

GraphReader::GraphReader(scree::Runtime& runtime, const std::string& path,
                         const GraphFileOptions& file_options)
    : rt(runtime),
      options(file_options),
      text(runtime, path, file_options.reading),
      head(text.head()),
      dialect(Dialect::guess(head)) {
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

std::uint64_t GraphReader::vertex(const Line& line, std::string_view field) const {
  const std::uint64_t id = whole(line, field, "a vertex");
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
  graph.title_lines = std::count_if(head.begin(), head.end(), [&](const Line& line) {
    return line.number < first.number && line.has_content();
  });
}

}  // namespace io
