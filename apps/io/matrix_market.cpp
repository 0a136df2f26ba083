// Reads Matrix Market's coordinate format: a banner, a line of sizes, and an entry a line.
#include <algorithm>

#include "io/graph_reader.hpp"

namespace io {
namespace {

/// The banner may come after a title, but not after numbers.
std::vector<Line>::const_iterator find_banner(const std::vector<Line>& head) {
  for (auto line = head.begin(); line != head.end(); ++line) {
    std::string text = lower_case(line->text);
    std::erase_if(text, is_blank);
    if (text.starts_with("%%matrixmarket") || text.starts_with("%matrixmarketmatrix")) return line;
    if (!text.empty() && is_digit(text[0])) break;
  }
  return head.end();
}

struct Banner {
  std::string field, symmetry;

  Banner(GraphReader& reader, const Line& line) {
    Fields words = reader.words(line);
    if (words[0] == "%%" || words[0] == "%") words.erase(words.begin());
    if (words.size() < 5) line.refuse("expected \"%%MatrixMarket matrix coordinate FIELD SYMMETRY\"");
    const auto one_of = [&](std::string_view word, std::initializer_list<std::string_view> known,
                            const char* names) {
      std::string lower = lower_case(word);
      if (std::find(known.begin(), known.end(), lower) == known.end())
        line.refuse("the banner says ", excerpt(word), ", and a graph needs ", names);
      return lower;
    };
    one_of(words[1], {"matrix"}, "matrix");
    one_of(words[2], {"coordinate"}, "coordinate");
    field = one_of(words[3], {"pattern", "integer", "unsigned-integer", "real", "double", "complex"},
                   "pattern, integer, real or complex");
    symmetry = one_of(words[4], {"general", "symmetric", "skew-symmetric", "hermitian"},
                      "general, symmetric, skew-symmetric or hermitian");
    if (reader.options.weights_are_lengths && field == "complex")
      line.refuse("the weights are complex, and shortest paths need real ones");
  }
};

/// Network Repository writes the sizes in the last comment. They count if the first line below cannot be
/// them.
std::optional<Line> find_sizes(GraphReader& reader, std::span<const Line> lines) {
  const auto are_sizes = [&](const Line& line) {
    const Fields& words = reader.words(line);
    return words.size() == 3 && words[0] == words[1] && to_whole(words[0]) && to_whole(words[2]);
  };
  const auto first = std::find_if(lines.begin(), lines.end(), std::mem_fn(&Line::has_content));
  if (first == lines.end()) return std::nullopt;
  const std::optional<std::uint64_t> rows = to_whole(reader.words(*first)[0]);
  const auto fits = [&](const Line& line) {
    const Fields& words = reader.words(line);
    return !line.has_content() || words.size() < 2 ||
           std::max(to_whole(words[0]), to_whole(words[1])) <= rows;
  };
  if (first == lines.begin()) return *first;
  Line comment = *(first - 1);
  comment.text.remove_prefix(std::min(comment.text.find_first_not_of("% "), comment.text.size()));
  return are_sizes(comment) && !(are_sizes(*first) && std::all_of(first, lines.end(), fits)) ? comment
                                                                                             : *first;
}

}  // namespace

Fit fits_matrix_market(GraphReader& reader) {
  if (find_banner(reader.head) != reader.head.end()) return Fit::certain;
  // A line of sizes that has lost its banner must not pass for an edge.
  const auto first = std::find_if(reader.head.begin(), reader.head.end(), std::mem_fn(&Line::has_content));
  if (first == reader.head.end()) return Fit::possible;
  const Fields& sizes = reader.words(*first);
  return sizes.size() == 3 && sizes[0] == sizes[1] ? Fit::possible : Fit::no;
}

void read_matrix_market(GraphReader& reader) {
  const auto top = find_banner(reader.head), end = reader.head.cend();
  if (reader.head.empty()) reader.text.refuse_for_lack_of("banner");
  if (top == end)
    reader.head[0].refuse("the %%MatrixMarket banner is missing; for an edge list, use --format edges");
  const Banner banner(reader, *top);
  reader.pass_over_titles(*top);
  reader.graph.undirected = banner.symmetry != "general";

  const std::optional<Line> header = find_sizes(reader, {top + 1, end});
  if (!header) reader.text.refuse_for_lack_of("line of sizes");
  const Fields sizes = reader.words(*header);
  if (sizes.size() != 3) header->refuse("expected \"ROWS COLUMNS ENTRIES\", not ", excerpt(header->text));
  reader.declare_vertices(*header, sizes[0], "Matrix Market");
  if (GraphReader::whole(*header, sizes[1], "the number of columns") != reader.graph.vertices.count)
    header->refuse("the matrix is ", sizes[0], " by ", sizes[1], ", and that of a graph is square");
  const std::uint64_t entries = GraphReader::whole(*header, sizes[2], "the number of entries");

  const bool weighted = banner.field != "pattern";
  const bool negates_lengths = banner.symmetry == "skew-symmetric" && reader.options.weights_are_lengths;
  const auto read_entry = [&](const Line& line) {
    const Fields& words = reader.words(line);
    if (words.size() < (weighted ? 3 : 2))
      line.refuse("expected \"ROW COLUMN", weighted ? " VALUE" : "", "\", not ", excerpt(line.text));
    const Edge edge{reader.vertex(line, words[0]), reader.vertex(line, words[1]),
                    weighted ? reader.weight(line, words[2]) : 1};
    if (negates_lengths && edge.weight != 0)
      line.refuse(
          "the matrix is skew-symmetric, so the reverse arc is negative, which shortest paths forbid");
    reader.graph.edges.push_back(edge);
  };
  const std::uint64_t first = header->number + 1;
  reader.text.for_each_line(
      first, kBlanks, read_entry,
      reader.plain_edges(negates_lengths ? UINT64_MAX : first, weighted ? Weight::required : Weight::absent));
  reader.expect_edges(*header, entries, "entries");
  reader.expect_evidence_of_vertices(*header);
}

}  // namespace io
