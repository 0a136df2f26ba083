// Defines the command line of scree-topo.
#pragma once

#include "tools/common/command_line.hpp"
#include "tools/topo/place/placement.hpp"

namespace scree::detail::topo {

struct Options : CommandLine {
  Options();
  /// Throws WrongCall if the options do not go with the command, or with each other.
  void check() const;

  std::string command, jobs, topology, svg, traffic;  // Each is empty unless it was given.
  bool json = false, sensitive = true;
  std::optional<int> gpus;
  std::optional<Policy> policy;
  std::optional<Shape> shape;
  std::optional<IdList> busy;
  char** program_to_run = nullptr;  // This is what follows "--", up to a null.
};

}  // namespace scree::detail::topo
