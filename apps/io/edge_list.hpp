// Reads a table of edges, as SNAP, KONECT, GAP, Graphalytics, NetworkX, pandas, R and spreadsheets write it.
#pragma once

#include "io/edge_columns.hpp"
#include "io/graph_reader.hpp"

namespace io {

class EdgeList {
 public:
  /// Finds the first edge, and chooses the columns.
  explicit EdgeList(GraphReader& reader);

  std::uint64_t first_line() const { return first_line_; }
  /// Adds the line's edge to the graph.
  void read(const Line& line);
  /// The shortcut takes no line unless the columns are in their usual order.
  PlainEdges plain_edges() const;
  /// Collective. Settles what only the whole file can show.
  void finish();

 private:
  void set_count_line_aside();
  void settle_count_line();
  double weight_of(const Line& line);
  void apply_directions();

  GraphReader& reader_;
  std::optional<Table> table_;
  EdgeColumns columns_;
  std::uint64_t first_line_;
  Fields fields_;
  bool usually_weighted_ = false;
  Occurrences unusual_;  // These rows lack a weight though the first ones have some, or the reverse.
  std::vector<bool> is_undirected_;  // It has an element for each edge, if there is a column of directions.
  std::optional<Row> count_line_;    // The first row may count the vertices and the edges.
};

}  // namespace io
