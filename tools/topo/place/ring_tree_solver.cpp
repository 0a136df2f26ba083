#include "tools/topo/place/ring_tree_solver.hpp"

#include <algorithm>

namespace scree::detail::topo {
namespace {

constexpr u32 without(u32 set, int member) { return set & ~(1U << member); }

/// Returns how many of the PEs below a root are on its left. Levels fill from the left, so the size of a tree
/// settles its shape, and equal sets have equal answers wherever in the tree they are.
int left_part(int below) {
  const int half_last_level = static_cast<int>(std::bit_floor(below + 1U)) / 2;
  return below == 0 ? 0 : std::min(2 * half_last_level - 1, below - (half_last_level - 1));
}

/// Visits `taken` with each choice of `count` more from `set`, which has `size` members.
template <class Visit>
void for_each_part(u32 set, int size, int count, u32 taken, const Visit& visit) {
  if (count == 0) return visit(taken);
  for (; size >= count; --size) {
    const u32 lowest = set & -set;
    set ^= lowest;
    count == 1 ? visit(taken | lowest) : for_each_part(set, size - 1, count - 1, taken | lowest, visit);
  }
}

}  // namespace

RingTreeSolver::RingTreeSolver(const Topology& machine, std::vector<int> candidates, Shape shape)
    : machine_(machine),
      candidates_(std::move(candidates)),
      shape_(shape),
      by_gpu_(candidates_.size() << candidates_.size()),
      by_part_(shape == Shape::tree ? by_gpu_.size() : 0) {}

std::vector<int> RingTreeSolver::arrange(u32 chosen) {
  std::vector<int> gpus(std::popcount(chosen));
  int first = std::countr_zero(chosen);
  if (shape_ == Shape::tree) {
    for (const int root : members_of(chosen)) {
      if (subtrees(without(chosen, root), root).bandwidth > subtrees(without(chosen, first), first).bandwidth)
        first = root;
    }
    lay_out_tree(without(chosen, first), first, 0, gpus);
    return gpus;
  }
  // A ring may start anywhere, so it starts and ends at its lowest GPU.
  int at = first;
  for (int& gpu : gpus) {
    gpu = candidates_[at];
    at = static_cast<int>(path(chosen, at).choice);
    chosen = without(chosen, at);
  }
  return gpus;
}

RingTreeSolver::Best RingTreeSolver::path(u32 set, int from) {
  Best& best = by_gpu_[slot(set, from)];
  if (best.bandwidth >= 0) return best;
  u32 stops = set & (set - 1);
  if (stops == 0)
    return best = {bandwidth(from, std::countr_zero(set)), static_cast<u32>(std::countr_zero(set))};
  for (; stops != 0; stops &= stops - 1) {
    const int next = std::countr_zero(stops);
    const int total = bandwidth(from, next) + path(without(set, next), next).bandwidth;
    if (total > best.bandwidth) best = {total, static_cast<u32>(next)};
  }
  return best;
}

inline RingTreeSolver::Best RingTreeSolver::subtree(u32 set, int parent) {
  Best& best = by_gpu_[slot(set, parent)];
  return best.bandwidth >= 0 ? best : best = solve_subtree(set, parent);
}

RingTreeSolver::Best RingTreeSolver::solve_subtree(u32 set, int parent) {
  Best best{0, 0};
  for (u32 roots = set; roots != 0; roots &= roots - 1) {
    const int root = std::countr_zero(roots);
    const int total = bandwidth(parent, root) + subtrees(without(set, root), root).bandwidth;
    if (total > best.bandwidth) best = {total, static_cast<u32>(root)};
  }
  return best;
}

RingTreeSolver::Best RingTreeSolver::subtrees(u32 set, int root) {
  Best& best = by_part_[slot(set, root)];
  if (best.bandwidth >= 0) return best;
  const auto try_left = [&](u32 left) {
    const int total = subtree(left, root).bandwidth + subtree(set ^ left, root).bandwidth;
    if (total > best.bandwidth) best = {total, left};
  };
  const int below = std::popcount(set);
  for_each_part(set, below, left_part(below), 0, try_left);
  return best;
}

void RingTreeSolver::lay_out_tree(u32 set, int root, std::size_t pe, std::vector<int>& gpus) {
  gpus[pe] = candidates_[root];
  const u32 left = subtrees(set, root).choice;
  std::size_t child = 2 * pe + 1;
  for (const u32 part : {left, set ^ left}) {
    if (part == 0) return;
    const auto top = static_cast<int>(subtree(part, root).choice);
    lay_out_tree(without(part, top), top, child++, gpus);
  }
}

}  // namespace scree::detail::topo
