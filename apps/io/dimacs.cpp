// Reads the DIMACS challenges' formats: "c" comments, an optional "p" line of sizes, and an "a" or "e" line
// per edge.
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

Fit fits_dimacs(GraphReader& reader) {
  const Line* start = find_dimacs_start(reader);
  if (start == nullptr) return Fit::no;
  const Fields& words = reader.words(*start);
  return words.size() >= 3 && is_number(words[2]) ? Fit::certain : Fit::possible;
}

void read_dimacs(GraphReader& reader) {
  const Line* start = find_dimacs_start(reader);
  if (start == nullptr) reader.text.refuse_for_lack_of(R"("p" or "a" line)");
  for (const Line* line = reader.head.data(); line != start; ++line)
    reader.graph.title_lines += line->has_content() && kind_of_line(reader.words(*line)) != 'c';

  const Fields sizes = reader.words(*start);
  const bool declares = kind_of_line(sizes) == 'p';
  if (declares && sizes.size() != 4)
    start->refuse("expected \"p sp VERTICES ARCS\", not ", excerpt(start->text));
  if (declares) reader.declare_vertices(*start, sizes[2], "DIMACS");
  const std::uint64_t arcs = declares ? GraphReader::whole(*start, sizes[3], "the number of arcs") : 0;

  const auto read_arc = [&](const Line& line) {
    const Fields& words = reader.words(line);
    const char kind = kind_of_line(words);
    if (kind == 'c') return;
    if (kind == 'p') line.refuse("there may be one \"p\" line, before the arcs");
    if ((kind != 'a' && kind != 'e') || words.size() < 3)
      line.refuse("expected \"a FROM TO WEIGHT\", not ", excerpt(line.text));
    reader.graph.edges.push_back({reader.vertex(line, words[1]), reader.vertex(line, words[2]),
                                  words.size() > 3 ? reader.weight(line, words[3]) : 1});
  };
  const std::uint64_t first = start->number + (declares ? 1 : 0);
  reader.text.for_each_line(first, kBlanks, read_arc, reader.plain_edges(first, Weight::optional, "a "));
  if (!declares) return;
  reader.expect_edges(*start, arcs, "arcs");
  reader.expect_evidence_of_vertices(*start);
}

}  // namespace io
