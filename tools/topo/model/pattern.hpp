// Says which PEs of a job talk to which.
#pragma once

#include <string_view>
#include <vector>

namespace scree::detail::topo {

enum class Shape { ring, tree, all_to_all, traffic };

const char* name_of(Shape shape);
/// Reads any shape but `traffic`. Throws InputError.
Shape parse_shape(std::string_view name);

struct Pattern {
  struct Edge {
    int a, b;
    double weight;
  };

  /// In a tree, PE k's parent is PE (k - 1) / 2. A ring of two has one edge, of weight 2.
  static Pattern of(Shape shape, int pes);
  /// Weighs each pair by the bytes that its PEs sent to each other. The busiest pair has weight 1.
  static Pattern of_traffic(const std::vector<std::vector<double>>& bytes);

  Shape shape;
  int pes;
  std::vector<Edge> edges;
};

}  // namespace scree::detail::topo
