// A schedule says who sends to whom in a collective, and when.
//
// Data goes up a binomial tree within each node, through a butterfly (recursive doubling) among the nodes'
// leaders, and down the trees again. Within a single node, all PEs play in the butterfly. Every kind of
// collective takes the same edges, so PEs that disagree on the call always meet.
#pragma once

#include <optional>

#include "host/protocol/routes.hpp"

namespace scree::detail {

struct Step {
  enum class Action : u8 {
    send,       // Sends a copy of the data.
    hand_over,  // Sends the data, and keeps none.
    notify,     // Sends an empty message.
    merge,      // Merges the peer's message into the data.
    replace,    // Replaces the data with the peer's message.
  };

  Action action;
  bool peer_is_lower;  // The peer's rank is lower than this PE's.
  u32 peer, number;
};

using Schedule = std::vector<Step>;

/// Returns a schedule that leaves the merged data on every PE, or on `root` alone.
Schedule schedule_for(u32 pe, const Nodes& nodes, std::optional<u32> root = std::nullopt);

/// Returns a barrier in which only neighbours talk, so that no message depends on a PE that has already left.
Schedule schedule_among_neighbours(const Routes& routes);

}  // namespace scree::detail
