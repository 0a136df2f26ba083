// Finds the ring or tree with the highest aggregate bandwidth on each set of GPUs. Sets share their subsets'
// answers, so that all the sets of 16 GPUs take a fraction of a second where their orders would take hours.
#pragma once

#include "tools/topo/model/scores.hpp"

namespace scree::detail::topo {

class RingTreeSolver {
 public:
  /// Memory grows with 2 to the power of the candidates.
  static constexpr int kMaxCandidates = 16;

  RingTreeSolver(const Topology& machine, std::vector<int> candidates, Shape shape);

  /// Bit k of `chosen` stands for candidate k. Returns each PE's GPU.
  std::vector<int> arrange(u32 chosen);

 private:
  struct Best {
    int bandwidth = -1;  // It is -1 until it is known.
    u32 choice = 0;
  };

  /// Finds a path from `from` through all of `set`, to its lowest member. The choice is the next stop.
  Best path(u32 set, int from);
  /// Finds a tree on `set` whose root is joined to `parent`. The choice is that root.
  Best subtree(u32 set, int parent);
  /// This is kept apart, so that the look-up, which is most of the work, can be inlined.
  [[gnu::noinline]] Best solve_subtree(u32 set, int parent);
  /// Finds the two subtrees under `root`, which share `set`. The choice is the left one's part.
  Best subtrees(u32 set, int root);
  void lay_out_tree(u32 set, int root, std::size_t pe, std::vector<int>& gpus);

  int bandwidth(int a, int b) const { return machine_.between(candidates_[a], candidates_[b]).bandwidth(); }
  std::size_t slot(u32 set, int gpu) const { return static_cast<u32>(gpu) << candidates_.size() | set; }

  const Topology& machine_;
  std::vector<int> candidates_;
  Shape shape_;
  std::vector<Best> by_gpu_;   // This keeps the answers of path() or subtree().
  std::vector<Best> by_part_;  // This keeps the answers of subtrees().
};

}  // namespace scree::detail::topo
