// Chooses the columns of a table that hold an edge's vertices, weight and direction.
#pragma once

#include "io/table.hpp"

namespace io {

struct EdgeColumns {
  /// `wanted` is what the user has chosen, if anything. Throws BadInput if the vertices are not clear.
  EdgeColumns(Table& table, const std::vector<std::string>& wanted);

  /// The table has rows. A doubt about the weight matters only if it `is_used`.
  void choose_weight(Table& table, const std::vector<std::string>& wanted, bool is_used);

  /// Returns the row's weight as it is written, which is empty if it has none.
  std::string_view weight_in(const Fields& row) const;
  bool is_undirected(const Fields& row) const;

  Ends ends;
  bool ends_are_clear = false;  // The user or the header has said so.
  std::optional<std::size_t> weight, direction;
  std::string attribute = "weight";  // This is the weight's key, where its cell is a dictionary.
  std::string_view undirected_words;
};

/// Refuses or doubts a table that looks like an adjacency matrix.
void check_for_matrix(Table& table);
/// Does the same for an adjacency list, and for other rows whose first two cells may not be an edge.
void check_rows(Table& table, bool has_names);

}  // namespace io
