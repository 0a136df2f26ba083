// Runs a job in one process, a thread for each PE, over a MemoryNetwork.
#pragma once

#include <cstdint>
#include <functional>

#include <scree/runtime.hpp>

namespace scree::test {

struct ThreadJob {
  int n_pes = 1;
  unsigned seed = 0;  // of the network
  Config config;  // its backend is PE 0's; the others use the CPU, as PEs cannot share a GPU in one process
  std::uint64_t counter_start = 0;
  bool polls_inline = false;
  std::vector<std::string> nodes;             // by PE; empty: all on this machine's
  std::function<bool(int from, int to)> cut;  // whether packets are held back
  std::function<void(int pe, const std::string& what)> on_error;

  /// Draws the number of PEs and the settings from the seed, and starts the counters just below their wrap.
  static ThreadJob drawn(unsigned seed);
  std::string describe() const;

  /// An exception from `body` or from the start fails the test, unless on_error takes it.
  void run(const std::function<void(Runtime&)>& body) const;
};

}  // namespace scree::test
