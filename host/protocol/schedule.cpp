#include "host/protocol/schedule.hpp"

#include <bit>

namespace scree::detail {
namespace {

using Action = Step::Action;
using Range = Nodes::Range;

constexpr u32 kUpStep = 100, kDownStep = 101;  // The butterfly's steps are numbered 0 to 19.

/// Lists the butterfly's players, each with the ranks that it stands for. A player is a node, but the first
/// nodes pair up so that the number of players is a power of two.
class Players {
 public:
  explicit Players(const Nodes& nodes) : nodes_(nodes.ranges()) {
    if (nodes_.size() == 1) {
      nodes_.clear();
      for (u32 rank = 0; rank < nodes.n_pes(); ++rank) nodes_.push_back({rank, rank + 1});
    }
    count_ = std::bit_floor(static_cast<u32>(nodes_.size()));
    pairs_ = static_cast<u32>(nodes_.size()) - count_;
  }

  u32 count() const { return count_; }
  Range node_of(u32 rank) const { return nodes_[Nodes::find(nodes_, rank)]; }
  u32 player_of(u32 rank) const {
    const u32 node = Nodes::find(nodes_, rank);
    return node < 2 * pairs_ ? node / 2 : node - pairs_;
  }
  Range ranks_of(u32 player) const {
    return player < pairs_ ? Range{nodes_[2 * player].first, nodes_[2 * player + 1].end}
                           : nodes_[player + pairs_];
  }

 private:
  std::vector<Range> nodes_;
  u32 count_, pairs_;
};

/// Gives a rank's place in its player's tree. Every subtree is a range of ranks, led by the first.
struct Family {
  std::optional<u32> parent;
  Range own;
  std::vector<Range> children;  // They are in ascending order.
};

Family family_of(u32 rank, Range node, Range player) {
  const u32 place = rank - node.first;
  const u32 span = place == 0 ? std::bit_ceil(node.size()) : 1U << std::countr_zero(place);
  Family family{rank - span, {rank, std::min(rank + span, node.end)}, {}};
  for (u32 width = 1; width < span && rank + width < node.end; width *= 2) {
    family.children.push_back({rank + width, std::min(rank + 2 * width, node.end)});
  }
  if (place == 0) family.parent = player.first;
  if (rank != player.first) return family;
  family.parent.reset();
  if (node.end != player.end) family.children.push_back({node.end, player.end});
  return family;
}

}  // namespace

Schedule schedule_for(u32 pe, const Nodes& nodes, std::optional<u32> root) {
  const Players players(nodes);
  const u32 rank = nodes.rank_of(pe), player = players.player_of(rank),
            root_rank = nodes.rank_of(root.value_or(0));
  const Family family = family_of(rank, players.node_of(rank), players.ranks_of(player));

  Schedule steps;
  const auto add = [&](Action action, u32 peer, u32 number) {
    steps.push_back({action, peer < rank, nodes.pe_at(peer), number});
  };
  const auto sending = [&](bool toward_root) {
    return !root ? Action::send : toward_root ? Action::hand_over : Action::notify;
  };

  for (const Range& child : family.children) add(Action::merge, child.first, kUpStep);
  if (family.parent) {
    add(sending(!family.own.holds(root_rank)), *family.parent, kUpStep);
    add(root ? Action::merge : Action::replace, *family.parent, kDownStep);
  } else {
    for (u32 level = 0; 1U << level < players.count(); ++level) {
      const u32 peer = players.ranks_of(player ^ 1U << level).first;
      add(sending(((player ^ players.player_of(root_rank)) >> level & 1) != 0), peer, level);
      add(Action::merge, peer, level);
    }
  }
  // The largest subtree goes first, since it has the most steps left.
  for (std::size_t k = family.children.size(); k-- > 0;) {
    add(sending(family.children[k].holds(root_rank)), family.children[k].first, kDownStep);
  }
  return steps;
}

Schedule schedule_among_neighbours(const Routes& routes) {
  Schedule steps;
  const auto add = [&](Action action, const std::vector<u32>& peers, u32 number) {
    for (const u32 peer : peers) {
      if (peer != routes.pe()) steps.push_back({action, false, peer, number});
    }
  };
  add(Action::notify, routes.row(), 0);
  add(Action::merge, routes.row(), 0);
  add(Action::notify, routes.targets(), 1);
  add(Action::merge, routes.sources(), 1);
  return steps;
}

}  // namespace scree::detail
