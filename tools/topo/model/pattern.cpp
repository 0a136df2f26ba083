#include "tools/topo/model/pattern.hpp"

#include <algorithm>

#include "host/base/text.hpp"

namespace scree::detail::topo {

const char* name_of(Shape shape) {
  constexpr const char* kNames[] = {"ring", "tree", "all-to-all", "traffic"};
  return kNames[static_cast<int>(shape)];
}

Shape parse_shape(std::string_view name) {
  std::string letters = lower_case(name);
  std::erase_if(letters, [](char c) { return c == '-' || c == '_' || c == ' '; });
  if (letters == "ring") return Shape::ring;
  if (letters == "tree") return Shape::tree;
  if (letters == "alltoall" || letters == "all") return Shape::all_to_all;  // MAPA's job files say "all".
  throw InputError(text("expected the pattern ring, tree or all-to-all, but found ", excerpt(name)));
}

Pattern Pattern::of(Shape shape, int pes) {
  if (shape == Shape::ring && pes == 2) return {shape, pes, {{0, 1, 2}}};
  std::vector<Edge> edges;
  for (int pe = 1; pe < pes; ++pe) {
    if (shape == Shape::all_to_all) {
      for (int other = 0; other < pe; ++other) edges.push_back({other, pe, 1});
    } else {
      edges.push_back({shape == Shape::tree ? (pe - 1) / 2 : pe - 1, pe, 1});
    }
  }
  if (shape == Shape::ring && pes > 2) edges.push_back({pes - 1, 0, 1});
  return {shape, pes, edges};
}

Pattern Pattern::of_traffic(const std::vector<std::vector<double>>& bytes) {
  Pattern pattern{Shape::traffic, static_cast<int>(bytes.size()), {}};
  double most = 0;
  for (int b = 1; b < pattern.pes; ++b) {
    for (int a = 0; a < b; ++a) {
      const double mean = bytes[a][b] / 2 + bytes[b][a] / 2;
      if (mean > 0) pattern.edges.push_back({a, b, mean});
      most = std::max(most, mean);
    }
  }
  for (Edge& edge : pattern.edges) edge.weight /= most;
  return pattern;
}

}  // namespace scree::detail::topo
