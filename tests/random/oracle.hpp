// Runs a program on one thread, with no runtime.
#pragma once

#include "tests/random/program.hpp"

namespace scree::test::programs {

/// This is a PE, and a value that it was pushed.
using Pushed = std::pair<uint32_t, Memory>;

/// What an epoch leaves behind.
struct State {
  std::vector<Memory> arrays;             // whole, in the order of their indices
  std::vector<Memory> results;            // by PE, without the tickets
  std::vector<std::vector<bool>> keys;    // by array: the indices whose keys a map has
  std::vector<std::vector<Pushed>> bags;  // by array, in order
  uint64_t tickets = 0;                   // the sum of take_tickets() over all PEs
};

std::vector<Memory> initial_contents(const Program& program);

/// One state for each epoch.
std::vector<State> run_serially(const Program& program);

/// Clears a PE's tickets from its results, and returns a hash of them that is summed so that their order does
/// not matter.
uint64_t take_tickets(const EpochPlan& epoch, uint32_t pe, Memory& results);

}  // namespace scree::test::programs
