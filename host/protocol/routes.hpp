// Says which PEs a PE talks to directly, and how its messages reach all the others.
//
// Two-hop routing cuts the line of ranks into rows of about the square root of its length, between nodes
// where it can. In a row of s PEs, the one whose rank equals a destination's modulo s forwards all that the
// row sends there. So the first hop stays within the row, and on the last hop the row's messages share
// batches. Direct routing is the case of rows of one.
#pragma once

#include "host/protocol/nodes.hpp"

namespace scree::detail {

class Routes {
 public:
  /// A message from this PE goes to row()[forwarder], and from there to that PE's targets()[target].
  struct Way {
    u32 forwarder, target;
  };

  Routes(u32 pe, const Nodes& nodes, bool two_hop);

  /// Returns whether two hops are worth it for a job of this size.
  static bool two_hops_pay(u32 n_pes);

  u32 pe() const { return pe_; }
  u32 n_pes() const { return static_cast<u32>(ways_.size()); }
  bool two_hop() const { return two_hop_; }
  Way way_to(u32 pe) const { return ways_[pe]; }

  // Each of these lists includes this PE.
  /// Returns the PEs that this one exchanges first hops with. The list is empty under direct routing.
  const std::vector<u32>& row() const { return row_; }
  /// Returns the PEs that this one sends last hops to. Under direct routing, those are all PEs in order.
  const std::vector<u32>& targets() const { return targets_; }
  /// Returns the PEs that send last hops to this one: one PE of each row.
  const std::vector<u32>& sources() const { return sources_; }
  /// Returns the PEs of all three lists, ascending. A PE is a neighbour of each of its neighbours.
  const std::vector<u32>& neighbours() const { return neighbours_; }

  bool is_neighbour(u32 pe) const { return std::binary_search(neighbours_.begin(), neighbours_.end(), pe); }
  /// Returns the neighbour that takes a control message for `pe`.
  u32 next_hop(u32 pe) const { return !two_hop_ || is_neighbour(pe) ? pe : row_[ways_[pe].forwarder]; }

 private:
  u32 pe_;
  bool two_hop_;
  std::vector<Way> ways_;
  std::vector<u32> row_, targets_, sources_, neighbours_;
};

}  // namespace scree::detail
