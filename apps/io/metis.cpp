// A METIS file has "VERTICES EDGES [FORMAT [CONSTRAINTS]]", and then a line of neighbours for each vertex.
#include <algorithm>
#include <set>

#include "common/kernels.hpp"
#include "io/graph_reader.hpp"

namespace io {
namespace {

struct MetisHeader {
  const Line* line = nullptr;
  std::uint64_t vertices = 0, edges = 0;
  std::uint64_t leading = 0;  // So many numbers, a vertex's size and weights, precede its neighbours.
  std::size_t stride = 1;     // It is 2 if a weight follows each neighbour.

  bool suits(const Fields& row) const {
    return row.size() >= leading && (row.size() - leading) % stride == 0;
  }
};

const Line* first_line_of_numbers(GraphReader& reader) {
  for (const Line& line : reader.head) {
    if (line.has_content() && is_number(reader.words(line)[0])) return &line;
  }
  return nullptr;
}

std::optional<MetisHeader> parse_metis_header(GraphReader& reader, const Line& line) {
  std::vector<std::uint64_t> numbers;
  for (const std::string_view word : reader.words(line)) {
    const std::optional<std::uint64_t> number = to_whole(word);
    if (!number) return std::nullopt;
    numbers.push_back(*number);
  }
  if (numbers.size() < 2 || numbers.size() > 4) return std::nullopt;
  numbers.resize(4);
  const std::uint64_t sizes = numbers[2] / 100, vertex_weights = numbers[2] / 10 % 10,
                      edge_weights = numbers[2] % 10;
  if (sizes > 1 || vertex_weights > 1 || edge_weights > 1 || numbers[3] > kMaxLineBytes) return std::nullopt;
  return MetisHeader{&line, numbers[0], numbers[1],
                     sizes + vertex_weights * std::max<std::uint64_t>(numbers[3], 1), 1 + edge_weights};
}

/// Gathers what the lines below a possible header say for and against it.
struct MetisEvidence {
  std::uint64_t rows = 0, arcs = 0, filled_rows = 0;
  bool in_range = true;    // Every line is a row of vertices that the header declares.
  bool like_edges = true;  // Every line that is not blank has as many fields as the header.
  std::set<std::pair<std::uint64_t, std::uint64_t>> early_arcs;

  /// Unless it `is_thorough`, it stops once the file cannot be certain to be METIS by its later lines.
  MetisEvidence(GraphReader& reader, const MetisHeader& header, bool is_thorough) {
    constexpr std::uint64_t kEarly = 1000;
    const std::size_t width = reader.words(*header.line).size();
    for (const Line& line : std::span(header.line + 1, std::to_address(reader.head.cend()))) {
      if (!is_thorough && rows > kEarly && (!in_range || filled_rows > header.vertices)) break;
      if (line.is_comment()) continue;
      const Fields& row = reader.words(line);
      ++rows;
      if (row.empty()) continue;
      ++filled_rows;
      like_edges &= row.size() == width;
      in_range &= header.suits(row);
      for (std::size_t k = header.leading; k < row.size(); k += header.stride, ++arcs) {
        const std::uint64_t to = to_whole(row[k]).value_or(0);
        in_range &= to >= 1 && to <= header.vertices;
        if (rows <= kEarly && to <= kEarly) early_arcs.emplace(rows, to);
      }
    }
  }

  /// Counts the early arcs that lead to another row that was seen, unless one lacks its reverse.
  std::optional<std::size_t> mutual_arcs() const {
    std::size_t count = 0;
    for (const auto& [from, to] : early_arcs) {
      if (to > rows || to == from) continue;
      if (!early_arcs.contains({to, from})) return std::nullopt;
      ++count;
    }
    return count;
  }
};

/// This is a line that is not blank. Which vertex it is for becomes clear only at the end of the file.
struct MetisRow {
  std::uint64_t line;
  std::uint64_t among_all, among_filled;  // These are its places among the lines, from 1.
  std::size_t edges_end;
};

class MetisReader {
 public:
  MetisReader(GraphReader& reader, const MetisHeader& header) : reader_(reader), header_(header) {}

  void read() {
    while (auto lines = reader_.text.next_turn()) {
      for (const Line& line : *lines) reader_.text.sieve.keeps(line, 1);
      std::erase_if(
          *lines, [&](const Line& line) { return line.number <= header_.line->number || line.is_comment(); });
      std::uint64_t row = all_.add(reader_.rt, lines->size());
      std::uint64_t filled = filled_.add(
          reader_.rt, std::count_if(lines->begin(), lines->end(), std::mem_fn(&Line::has_content)));
      reader_.rt.collectively([&] {
        for (const Line& line : *lines) {
          ++row;
          if (!line.has_content()) continue;
          read_neighbours(line);
          rows_.push_back({line.number, row, ++filled, reader_.graph.edges.size()});
        }
      });
    }
    assign_vertices();
    check_edges();
  }

 private:
  void read_neighbours(const Line& line) {
    const Fields& row = reader_.words(line);
    if (!header_.suits(row)) {
      line.refuse("by the header, a line has ", header_.leading, " numbers for the vertex and ",
                  header_.stride, " for each neighbour, but this one has ", row.size());
    }
    for (std::size_t k = 0; k < header_.leading; ++k)
      reader_.dialect.number(line, row[k], "a vertex's weight");
    for (std::size_t k = header_.leading; k < row.size(); k += header_.stride)
      reader_.graph.edges.push_back(
          {0, reader_.vertex(line, row[k]), header_.stride == 2 ? reader_.weight(line, row[k + 1]) : 1});
  }

  /// A blank line is a vertex with no neighbours, unless there are enough vertices without them. A blank last
  /// line leaves no trace if the file has no final line end.
  void assign_vertices() {
    if (all_.total() + 1 < header_.vertices)
      header_.line->refuse(header_.vertices, " vertices declared, ", all_.total(), " found");
    const bool blanks_count = filled_.total() < header_.vertices;
    reader_.rt.collectively([&] {
      std::size_t edge = 0;
      for (const MetisRow& row : rows_) {
        const std::uint64_t vertex = blanks_count ? row.among_all : row.among_filled;
        if (vertex > header_.vertices) {
          Line{reader_.text.path(), {}, row.line}.refuse("a line for vertex ", vertex,
                                                         ", but the METIS header declares ", header_.vertices,
                                                         "; for an edge list, use --format edges");
        }
        for (; edge < row.edges_end; ++edge)
          reader_.graph.edges.set_ends(edge, vertex, reader_.graph.edges[edge].to);
      }
    });
  }

  /// Each edge is listed from both ends, so that the hashes of the two directions cancel.
  void check_edges() const {
    const auto hash = [](std::uint64_t from, std::uint64_t to) { return app::draw(0, from << 32 | to); };
    std::uint64_t loops = 0, imbalance = 0;
    for (std::size_t i = 0; i < reader_.graph.edges.size(); ++i) {
      const Edge edge = reader_.graph.edges[i];
      loops += edge.from == edge.to;
      imbalance += hash(edge.from, edge.to) - hash(edge.to, edge.from);
    }
    const auto sum = [&](std::uint64_t part) { return reader_.rt.all_reduce(part, scree::Op::sum); };
    const std::uint64_t ends = sum(reader_.graph.edges.size()), all_loops = sum(loops);
    // Writers differ on whether a loop is listed once or twice.
    if (header_.edges < ends / 2 || header_.edges > (ends + all_loops) / 2)
      header_.line->refuse(header_.edges, " edges declared, to be listed from both ends, but ", ends,
                           " ends found");
    if (sum(imbalance) != 0)
      header_.line->refuse(
          "METIS lists each edge from both ends, but a vertex has a neighbour that does not list it");
  }

  GraphReader& reader_;
  MetisHeader header_;
  app::Tally all_, filled_;
  std::vector<MetisRow> rows_;
};

}  // namespace

/// The format has no signature. A file is certain if many of its lines name each other, even if it is damaged
/// elsewhere, or if it adds up and does not look like an edge list.
Fit fits_metis(GraphReader& reader) {
  const Line* first = first_line_of_numbers(reader);
  if (first == nullptr) return Fit::possible;
  if (reader.dialect.separator != kBlanks && reader.dialect.separator != '\t') return Fit::no;
  const std::optional<MetisHeader> header = parse_metis_header(reader, *first);
  // What is merely possible counts only with the extension, and the look at every line takes a while.
  const bool has_extension = is_among(format_extension(reader.text.path()), "graph metis");
  if (!header) {
    if (!has_extension) return Fit::no;
    const std::size_t width = reader.words(*first).size();
    const bool like_edges = std::all_of(first, std::to_address(reader.head.cend()), [&](const Line& line) {
      return !line.has_content() || reader.words(line).size() == width;
    });
    return like_edges ? Fit::no : Fit::possible;
  }

  const MetisEvidence seen(reader, *header, has_extension);
  const std::optional<std::size_t> mutual = seen.mutual_arcs();
  constexpr std::size_t kBeyondChance = 16;
  if (mutual >= kBeyondChance) return Fit::certain;

  const bool too_long = seen.filled_rows > header->vertices;
  if (seen.like_edges) return !seen.in_range && too_long ? Fit::no : Fit::possible;
  const bool adds_up = reader.text.head_is_whole_file()
                           ? seen.rows + 1 >= header->vertices && seen.arcs == 2 * header->edges
                           : seen.arcs <= 2 * header->edges;
  return seen.in_range && !too_long && adds_up && mutual ? Fit::certain : Fit::possible;
}

void read_metis(GraphReader& reader) {
  const Line* first = first_line_of_numbers(reader);
  if (first == nullptr) reader.text.refuse_for_lack_of("METIS header");
  const std::optional<MetisHeader> header = parse_metis_header(reader, *first);
  if (!header)
    first->refuse("expected the METIS header \"VERTICES EDGES [FORMAT [CONSTRAINTS]]\", not ",
                  excerpt(first->text));
  reader.pass_over_titles(*first);
  reader.declare_vertices(*first, reader.words(*first)[0], "METIS");
  reader.graph.undirected = true;
  MetisReader(reader, *header).read();
}

}  // namespace io
