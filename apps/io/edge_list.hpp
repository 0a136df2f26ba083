// Reads "FROM TO [WEIGHT]" as SNAP, KONECT, GAP, Graphalytics, NetworkX and spreadsheets write it.
#pragma once

#include "io/graph_reader.hpp"

namespace io {

class EdgeColumns {
 public:
  /// Finds the first edge, and what a header above it says of the columns.
  explicit EdgeColumns(GraphReader& reader);

  std::uint64_t first_line() const { return first_line_; }
  Edge parse(const Line& line);
  /// The shortcut takes no line unless the columns are in their usual order.
  PlainEdges plain_edges() const;

 private:
  struct Layout {
    std::size_t from = 0, to = 1, weight = 2;
    std::size_t named_columns = 0;
    bool has_labels = false;  // The column where weights would be has words.
  };

  const Line* find_first_edge(const std::vector<Line>& head);
  void follow_header(const Fields& header, const Fields& row);
  void find_weight(const Fields& header, const Fields& row);
  double weight_of(const Line& line) const;

  GraphReader& reader_;
  Fields fields_;
  std::uint64_t first_line_ = 1;
  Layout layout_;
};

}  // namespace io
