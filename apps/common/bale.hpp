// Defines the command line and the report that the two bale kernels share.
#pragma once

#include "common/app.hpp"

namespace app {

struct BaleProgram : Program {
  BaleProgram(const char* name, const char* description) : Program(name, description) {
    count("--size", size, 1, std::uint64_t{1} << 40, "Words of the table on each PE (default 100000)");
    count("--updates", updates, 0, std::uint64_t{1} << 44, "Random accesses by each PE (default 10000000)");
  }

  Result result(const scree::Runtime& rt, double seconds, std::uint64_t errors) const {
    const double rate = static_cast<double>(updates) * rt.n_pes() / seconds;
    return {
        seconds, errors, {{"words_per_pe", size}, {"updates_per_pe", updates}, {"updates_per_second", rate}}};
  }

  std::uint64_t size = 100'000, updates = 10'000'000;  // Each PE has so many.
};

}  // namespace app
