#include "io/graph_reader.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>

namespace io {
namespace {

/// No path of kMaxVertices such arcs overflows, and so looks like no path at all.
constexpr double kLongestArc = 1e298;

/// Reads the digits at `at`, the first eight all at once. Returns false if there are none, or so many that
/// the number may not fit.
[[gnu::always_inline]] inline bool take_digits(std::string_view line, const char*& at,
                                               std::uint64_t& number) {
  static_assert(std::endian::native == std::endian::little);
  constexpr std::uint64_t kEachByte = 0x0101010101010101;
  const char *const start = at, *const end = line.data() + line.size();
  number = 0;
  if (line.size() >= 8 && at != end) {
    const char* const from = std::min(at, end - 8);
    std::uint64_t word = 0;
    std::memcpy(&word, from, 8);
    word = word >> 8 * (at - from) ^ '0' * kEachByte;
    // A digit is now below 10, and any other byte has its top bit set in one of these two.
    const int digits = std::countr_zero((word | (word + (128 - 10) * kEachByte)) & 128 * kEachByte) / 8;
    if (digits == 0) return false;
    word <<= 64 - 8 * digits;
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
    number = (word * 10000 + (word >> 32)) & 0xffffffff;
    at += digits;
    if (digits < 8) return true;
  }
  for (; at != end && is_digit(*at); ++at) number = 10 * number + (*at - '0');
  return at != start && at - start < 20;
}

}  // namespace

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

bool GraphReader::read_plain(std::string_view line, Edge& edge, Weight weight) const {
  const char *at = line.data(), *const end = at + line.size();
  const auto take_separator = [&] { return at != end && *at++ == dialect.separator; };
  std::uint64_t from = 0, to = 0, whole_weight = 0;
  if (!take_digits(line, at, from) || !take_separator() || !take_digits(line, at, to)) return false;
  if (!declaring_format_.empty() && std::max(from - 1, to - 1) >= graph.vertices.count) return false;
  edge = {from, to, 1};
  if (at == end) return weight != Weight::required;

  const char* const start = at + 1;
  if (weight == Weight::absent || !take_separator() || !take_digits(line, at, whole_weight)) return false;
  edge.weight = static_cast<double>(whole_weight);
  if (at == end) return true;
  const auto [stop, error] = std::from_chars(start, end, edge.weight);
  return !dialect.decimal_comma && error == std::errc{} && stop == end && edge.weight <= kLongestArc;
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
