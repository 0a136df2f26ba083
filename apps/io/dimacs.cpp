// Reads the DIMACS challenges' formats: "c" comments, an optional "p" line of sizes, and an "a" or "e" line
// per edge. PACE's challenges leave out the letter.
#include <algorithm>

#include "io/graph_reader.hpp"

namespace io {
namespace {

/// Returns the letter that a line starts with, in lower case, or 0 if it starts with a longer word.
char kind_of_line(const Fields& words) {
  return !words.empty() && words[0].size() == 1 ? lower_case(words[0])[0] : '\0';
}

/// Returns the "p" line or the first edge. It may come after a title, but not after numbers.
const Line* find_dimacs_start(GraphReader& reader) {
  for (const Line& line : reader.head) {
    const Fields& words = reader.words(line);
    const char kind = kind_of_line(words);
    const auto numbers = std::count_if(words.begin(), words.end(), is_number);
    if ((kind == 'p' || kind == 'a' || kind == 'e') && numbers > 0 && std::ssize(words) <= numbers + 2)
      return &line;
    if (!words.empty() && is_number(words[0])) break;
  }
  return nullptr;
}

}  // namespace

/// Vertices may be called a, e and p too, so one line is not enough.
Fit fits_dimacs(GraphReader& reader) {
  const Line* start = find_dimacs_start(reader);
  if (start == nullptr) return Fit::no;
  const Fields words = reader.words(*start);
  if (words.size() < 3 || !is_number(words[2])) return Fit::possible;
  if (kind_of_line(words) == 'p')
    return words.size() >= 4 && words[1].size() > 1 ? Fit::certain : Fit::possible;
  const bool are_all_arcs = std::all_of(start, std::to_address(reader.head.cend()), [&](const Line& line) {
    return !line.has_content() || is_among(lower_case(reader.words(line)[0]), "a e c p");
  });
  return is_number(words[1]) && are_all_arcs ? Fit::certain : Fit::possible;
}

void read_dimacs(GraphReader& reader) {
  const Line* start = find_dimacs_start(reader);
  if (start == nullptr) reader.text.refuse_for_lack_of(R"("p" or "a" line)");
  // The lines that describe vertices say nothing that an algorithm here uses.
  const auto is_comment = reader.text.sieve.is_comment = [&](const Line& line) {
    return line.is_comment() || is_among(lower_case(reader.words(line)[0]), "c n v");
  };
  for (const Line* line = reader.head.data(); line != start; ++line)
    reader.text.sieve.counts.titles += !line->is_empty() && !is_comment(*line);

  const Fields sizes = reader.words(*start);
  const bool declares = kind_of_line(sizes) == 'p';
  if (declares && sizes.size() != 4)
    start->refuse("expected \"p sp VERTICES ARCS\", not ", excerpt(start->text));
  if (declares) reader.declare_vertices(*start, sizes[2], "DIMACS");
  const std::uint64_t arcs = declares ? GraphReader::whole(*start, sizes[3], "the number of arcs") : 0;
  const std::string problem = declares ? lower_case(sizes[1]) : "";
  const std::size_t weight = problem == "min" ? 4 : 2;  // There the cost follows two bounds.

  Occurrences edges;
  const auto read_arc = [&](const Line& line) {
    const Fields& words = reader.words(line);
    const char kind = kind_of_line(words);
    if (kind == 'p') line.refuse("there may be one \"p\" line, before the arcs");
    const bool is_bare = declares && is_digit(words[0][0]);
    const std::span fields = std::span(words).subspan(is_bare ? 0 : 1);
    if ((kind != 'a' && kind != 'e' && !is_bare) || fields.size() < 2)
      line.refuse("expected \"a FROM TO WEIGHT\", not ", excerpt(line.text));
    if (kind == 'e' || (is_bare && problem != "sp")) edges.add(line);
    reader.graph.edges.push_back(
        {reader.vertex(line, fields[0]), reader.vertex(line, fields[1]),
         fields.size() > 2 ? reader.weight(line, fields[std::min(weight, fields.size() - 1)]) : 1});
  };
  const std::uint64_t first = start->number + (declares ? 1 : 0);
  reader.text.for_each_line(first, kBlanks, read_arc, reader.plain_edges(first, Weight::optional, "a "));

  edges = edges.of_all(reader.rt);
  const std::uint64_t found = reader.rt.all_reduce(reader.graph.edges.size(), scree::Op::sum);
  reader.graph.undirected = edges.count != 0 && edges.count == found;
  if (edges.count != 0 && edges.count != found)
    reader.doubts.add(
        {reader.text.path(), {}, edges.first},
        "this edge is among arcs, and is taken one way like them; --undirected takes all both ways");
  if (!declares) return;
  // Some files count each edge from both ends.
  if (!reader.graph.undirected || arcs != 2 * found)
    reader.expect_edges(*start, arcs, "arcs");
  else
    reader.doubts.add(*start, arcs, " edges declared, and half as many found");
  reader.expect_evidence_of_vertices(*start);
}

}  // namespace io
