// hwloc's picture of this machine or of a saved one.
#pragma once

#include <memory>

#include "tools/topo/text_file.hpp"

struct hwloc_topology;

namespace scree::detail::topo {

using HwlocTree = std::unique_ptr<hwloc_topology, void (*)(hwloc_topology*)>;

HwlocTree load_this_machine();
/// `xml` is a part of `file`. Throws InputError.
HwlocTree load_xml(const TextFile& file, std::string_view xml);

}  // namespace scree::detail::topo
