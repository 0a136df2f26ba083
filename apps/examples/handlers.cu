// Breadth-first search of a hypercube. Handlers send in turn, and the epoch ends when none has more to send.
#include <algorithm>
#include <iostream>

#include <scree/scree.hpp>

constexpr std::uint32_t kDimensions = 8;

struct Visit {
  struct Message {
    std::uint32_t vertex, depth;
  };
  scree::ArrayRef<std::uint32_t> depths;

  template <class Ctx>
  SCREE_FN void operator()(Ctx& ctx, const Message& m) const {  // runs where the vertex lives
    if (scree::atomic_min(&depths.local(m.vertex), m.depth) <= m.depth) return;
    for (std::uint32_t bit = 0; bit < kDimensions; ++bit) {
      const std::uint32_t next = m.vertex ^ (1U << bit);
      ctx.send(depths, next, Message{next, m.depth + 1});
    }
  }
};

int main() {
  scree::Runtime rt;
  auto depths = rt.array<std::uint32_t>(1U << kDimensions);
  depths.fill(~0U);
  auto ref = depths.ref();

  auto epoch = rt.epoch(Visit{ref});
  auto start = [=] SCREE_FN(scree::Context<Visit>& ctx, std::size_t) {
    ctx.send(ref, 0, Visit::Message{0, 0});
  };
  epoch.for_each(rt.pe() == 0 ? 1 : 0, start);
  epoch.finish();  // all is applied everywhere, what handlers sent included

  const std::vector<std::uint32_t> all = depths.gather(0);
  if (rt.pe() == 0) {
    std::cout << std::count(all.begin(), all.end(), 4) << " vertices at depth 4, the deepest at "
              << *std::max_element(all.begin(), all.end()) << '\n';
  }
}
