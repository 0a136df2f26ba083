// The command line of scree-topo.
#pragma once

#include "tools/topo/place/placement.hpp"

namespace scree::detail::topo {

enum class Command { show, place, replay, help, version };

struct Options {
  Command command = Command::help;
  std::optional<std::string> topology, svg, traffic;
  std::string jobs;
  bool json = false;
  std::optional<int> gpus;
  std::optional<Policy> policy;
  std::optional<Shape> shape;
  std::optional<IdList> busy;
  bool sensitive = true;
  char** program = nullptr;  // what follows "--"; it ends with a null
};

/// Throws InputError.
Options parse_options(int argc, char** argv);
const char* usage();

}  // namespace scree::detail::topo
