// Finds the best embedding of a pattern in a set of GPUs.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "tools/topo/place/placement.hpp"
#include "tools/topo/place/ring_tree_solver.hpp"

namespace scree::detail::topo {
namespace {

/// A search may look at so many edges. It counts work, not time, so that its answer is the same everywhere.
constexpr double kBudget = 4e7;

using Rank = std::array<double, 3>;

class Search {
 public:
  Search(const Topology& machine, const Pattern& pattern, GpuSet candidates, Goal goal)
      : machine_(machine), pattern_(pattern), goal_(goal), candidates_(members_of(candidates)) {
    for (const int gpu : candidates_)
      lost_with_[gpu] =
          preserved_bandwidth(machine, candidates) - preserved_bandwidth(machine, candidates ^ only(gpu));
    consider(std::span(candidates_).first(pattern.pes));  // The lowest ids win a tie.
  }

  Found run() && {
    if (all_links_are_alike()) return {best_, true};
    const bool has_shortcut = pattern_.shape == Shape::ring || pattern_.shape == Shape::tree;
    if (has_shortcut && pattern_.pes > 4 && candidates_.size() <= RingTreeSolver::kMaxCandidates) {
      RingTreeSolver solver(machine_, candidates_, pattern_.shape);
      for_each_set([&](const std::vector<int>& picks) { consider(solver.arrange(set_of(picks))); });
    } else if (count_embeddings() * cost_of_rank() <= kBudget) {
      for_each_set([&](const std::vector<int>& picks) { try_each_order(picks); });
    } else {
      climb();
      return {best_, false};
    }
    return {best_, true};
  }

 private:
  bool order_matters() const { return pattern_.shape != Shape::all_to_all; }

  bool all_links_are_alike() const {
    for (const int a : candidates_) {
      for (const int b : candidates_) {
        if (a != b &&
            machine_.between(a, b).nvlinks != machine_.between(candidates_[0], candidates_[1]).nvlinks)
          return false;
      }
    }
    return true;
  }

  double count_embeddings() const {
    double count = 1;
    for (int pe = 0; pe < pattern_.pes; ++pe)
      count *= static_cast<double>(candidates_.size() - pe) / (order_matters() ? 1 : pe + 1);
    return count;
  }

  double cost_of_rank() const {
    const int pairs = goal_ == Goal::aggregate ? 0 : pattern_.pes * (pattern_.pes + 1) / 2;
    return static_cast<double>(4 + pattern_.edges.size() + pairs);
  }

  /// Returns the preserved bandwidth, less that of all candidates. A link within the job is lost only once.
  double change_in_preserved(Embedding gpus) const {
    double change = preserved_bandwidth(machine_, set_of(gpus));
    for (const int gpu : gpus) change -= lost_with_[gpu];
    return change;
  }

  Rank rank(Embedding gpus) const {
    // Rounded, so that sums of the same weights in another order tie.
    const double aggregate = std::round(1e6 * aggregate_bandwidth(machine_, pattern_, gpus));
    if (goal_ == Goal::aggregate) return {aggregate};
    const double preserved = change_in_preserved(gpus);
    if (goal_ == Goal::aggregate_then_preserved) return {aggregate, preserved};
    if (goal_ == Goal::preserved_then_aggregate) return {preserved, aggregate};
    return {regression(machine_, pattern_, gpus), aggregate, preserved};
  }

  Rank consider(Embedding gpus) {
    const Rank found = rank(gpus);
    if (best_.empty() || found > best_rank_) {
      best_.assign(gpus.begin(), gpus.end());
      best_rank_ = found;
    }
    return found;
  }

  /// Visits each ascending choice of positions among the candidates, the lowest first.
  template <class Visit>
  void for_each_set(Visit visit) const {
    const int spare = static_cast<int>(candidates_.size()) - pattern_.pes;
    std::vector<int> picks(pattern_.pes);
    std::iota(picks.begin(), picks.end(), 0);
    for (;;) {
      visit(picks);
      int last = pattern_.pes - 1;
      while (last >= 0 && picks[last] == last + spare) --last;
      if (last < 0) return;
      std::iota(picks.begin() + last, picks.end(), picks[last] + 1);
    }
  }

  void try_each_order(std::vector<int> gpus) {
    for (int& gpu : gpus) gpu = candidates_[gpu];
    do {
      consider(gpus);
    } while (order_matters() && std::next_permutation(gpus.begin(), gpus.end()));
  }

  /// Runs an iterated local search on an order of all candidates, whose first ones are the job's.
  void climb() {
    std::mt19937 random;
    std::vector<int> base = candidates_;
    Rank base_rank = best_rank_;
    for (double tries_left = kBudget / cost_of_rank(); tries_left > 0;) {
      std::vector<int> order = base;
      for (auto kicks = 2 + random() % (order.size() / 2); kicks > 0; --kicks) {
        const auto pe = random() % pattern_.pes, other = random() % order.size();
        std::swap(order[pe], order[other]);
      }
      const Rank reached = climb_from(order, tries_left);
      if (reached >= base_rank) base = order, base_rank = reached;
    }
    if (!order_matters()) std::sort(best_.begin(), best_.end());
  }

  /// Swaps two GPUs or reverses a stretch, for as long as that helps.
  Rank climb_from(std::vector<int>& order, double& tries_left) {
    const Embedding gpus = std::span(order).first(pattern_.pes);
    Rank current = consider(gpus);
    // Each move undoes itself.
    const auto attempt = [&](auto move) {
      move();
      --tries_left;
      const Rank found = consider(gpus);
      if (found <= current) move();
      current = std::max(current, found);
    };
    for (std::optional<Rank> before; before != current && tries_left > 0;) {
      before = current;
      const auto end_of_job = order.begin() + pattern_.pes;
      for (auto a = order.begin(); a != end_of_job; ++a) {
        for (auto b = order_matters() ? a + 1 : end_of_job; b != order.end(); ++b) {
          attempt([&] { std::iter_swap(a, b); });
          if (pattern_.shape == Shape::ring && b - a > 2) attempt([&] { std::reverse(a, b + 1); });
        }
      }
    }
    return current;
  }

  const Topology& machine_;
  const Pattern& pattern_;
  const Goal goal_;
  const std::vector<int> candidates_;
  std::array<double, kMaxGpus> lost_with_{};  // Each candidate has so much NVLink to the others.
  std::vector<int> best_;
  Rank best_rank_{};
};

}  // namespace

Found search(const Topology& machine, const Pattern& pattern, GpuSet candidates, Goal goal) {
  return Search(machine, pattern, candidates, goal).run();
}

}  // namespace scree::detail::topo
