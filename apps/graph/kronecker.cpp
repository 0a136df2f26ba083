#include "graph/kronecker.hpp"

#include "common/kernels.hpp"

namespace graph {

io::Edge Kronecker::edge(std::uint64_t i) const {
  // Each level picks a quadrant of the adjacency matrix with 16 random bits, at odds of 57, 19, 19 and 5.
  constexpr std::uint64_t kFirst = 65536 * 57 / 100, kSecond = 65536 * 76 / 100, kThird = 65536 * 95 / 100;
  constexpr unsigned kLevelsPerDraw = 4;
  const std::uint64_t start = app::draw(0, seed) + i * (kMaxScale / kLevelsPerDraw + 2);

  std::uint32_t from = 0, to = 0;
  std::uint64_t bits = 0;
  for (unsigned level = 0; level < scale; ++level, bits >>= 16) {
    if (level % kLevelsPerDraw == 0) bits = app::draw(0, start + 1 + level / kLevelsPerDraw);
    const std::uint64_t odds = bits & 0xffff;
    const unsigned quadrant = (odds >= kFirst) + (odds >= kSecond) + (odds >= kThird);
    from = from << 1 | quadrant >> 1;
    to = to << 1 | (quadrant & 1);
  }
  // Unshuffled, the hubs would be the ids with few bits set, and mostly on the first PE.
  return {app::shuffle(from, scale), app::shuffle(to, scale), app::fraction(app::draw(0, start))};
}

io::GraphFile Kronecker::share(int pe, int n_pes, bool with_weights) const {
  io::GraphFile own{"kronecker", io::Edges(with_weights), {0, std::uint64_t{1} << scale, {}}, true};
  for (std::uint64_t i = pe; i < size(); i += n_pes) own.edges.push_back(edge(i));
  return own;
}

}  // namespace graph
