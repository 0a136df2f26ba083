#pragma once

#include "tools/topo/model/pattern.hpp"
#include "tools/topo/text_file.hpp"

namespace scree::detail::topo {

/// The traffic in a file that SCREE_STATS recorded. Throws InputError.
Pattern read_traffic(const TextFile& file);

}  // namespace scree::detail::topo
