// Defines the command line of scree-bench.
#pragma once

#include "tools/common/command_line.hpp"

namespace scree::bench {

struct Benchmark;

struct Options : detail::CommandLine {
  Options();
  /// Finds the benchmark and applies --quick, once the arguments are read. Throws WrongCall.
  void complete();

  bool wants(const std::string& section) const;

  const Benchmark* benchmark = nullptr;
  std::vector<std::string> names;
  std::vector<std::string> only;  // If this is empty, all sections run.
  std::string html;
  bool json = false, csv = false, quick = false;
  std::uint64_t warm_ups = 1, repeats = 5, milliseconds = 30;
  std::uint64_t messages = 0;  // Each PE sends so many in a run. With 0, it sends as many as fill the time.
  std::uint64_t words = 100'000;  // The table has so many on each PE.
};

}  // namespace scree::bench
