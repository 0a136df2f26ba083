// Defines what the readers of the graph formats share.
#pragma once

#include "io/dialect.hpp"
#include "io/graph_file.hpp"
#include "io/input_path.hpp"
#include "io/plain_edges.hpp"
#include "io/vertex_names.hpp"

namespace io {

/// All PEs find the same in `head`, so a reader may refuse one of its lines outside collectively().
struct GraphReader {
  GraphReader(scree::Runtime& runtime, const std::string& path, const GraphFileOptions& file_options);

  /// Splits a line that has neither empty fields nor quotes. The result lasts until the next call.
  const Fields& words(const Line& line);
  /// Refuses the line unless the field is a whole number.
  static std::uint64_t whole(const Line& line, std::string_view field, std::string_view what);
  /// Returns an id, or this PE's number for a name. Refuses an id that the header does not declare.
  std::uint64_t vertex(const Line& line, std::string_view field);
  double weight(const Line& line, std::string_view field) const;

  /// Returns a shortcut that adds the plain lines from `first_line` on to the graph.
  PlainEdges plain_edges(std::uint64_t first_line, Weight weight, std::string_view lead = {});

  /// Takes the vertices to be 1 to `count`, as a header of `format` says.
  void declare_vertices(const Line& header, std::string_view count, std::string_view format);
  /// Collective. Refuses the header unless the file has the number of edges that it declares.
  void expect_edges(const Line& header, std::uint64_t declared, std::string_view noun) const;
  /// Collective. Refuses a header that declares far more vertices than the file gives any sign of.
  void expect_evidence_of_vertices(const Line& header) const;
  /// Counts the lines with content above `first` as titles.
  void pass_over_titles(const Line& first);

  /// Goes by a comment at the top, such as KONECT's "% sym" or SNAP's "# Undirected graph". Returns whether
  /// one is KONECT's, which also says that the file is an edge list.
  bool take_declared_direction();

  /// Decides by the vertices of the first lines whether they have names. Without this call they have none.
  void judge_vertices(const std::vector<Fields>& lines, bool are_declared_text);
  bool has_names() const { return names_.has_value(); }
  bool has_vertex_list() const { return graph.format == "graphalytics"; }
  /// Collective. Returns false if names turned up only after the first lines, so the file must be read again.
  bool finish_vertices();

  scree::Runtime& rt;
  const GraphFileOptions& options;
  SharedText text;
  std::vector<Line> head;
  Dialect dialect;
  GraphFile graph;
  Doubts doubts;
  std::string vertex_file;  // Graphalytics lists the vertices there. Finding it in an archive takes a while.

 private:
  std::uint64_t number_of_name(const Line& line, std::string_view field);
  [[noreturn]] void refuse_vertex(const Line& line, std::string_view field, std::string_view cause) const;

  bool may_have_names_ = false;
  std::optional<VertexNames> names_;
  Occurrences names_among_ids_;
  Fields words_;
  std::string_view declaring_format_;
};

/// Says how well the start of a file fits a format.
enum class Fit { no, possible, certain };

Fit fits_matrix_market(GraphReader& reader);
Fit fits_dimacs(GraphReader& reader);
Fit fits_metis(GraphReader& reader);
Fit fits_graphalytics(GraphReader& reader);

// Collective. Each fills in reader.graph.
void read_matrix_market(GraphReader& reader);
void read_dimacs(GraphReader& reader);
void read_metis(GraphReader& reader);
void read_edge_list(GraphReader& reader);
void read_graphalytics(GraphReader& reader);
void read_adjacency_list(GraphReader& reader);

/// Lists the names that the file with `extension` may have beside `path`, if that is a Graphalytics file.
std::vector<std::string> graphalytics_names(const std::string& path, char extension);
/// Collective. Returns the first of those names that PE 0 can see, or an empty string.
std::string find_graphalytics_file(scree::Runtime& rt, const std::string& path, char extension);

}  // namespace io
