// hwloc refuses a broken file without saying where it is broken. This finds the line.
#pragma once

#include <optional>

#include "tools/topo/text_file.hpp"

namespace scree::detail::topo {

/// The file from its first line that starts hwloc's XML or any other, if there is one.
std::optional<std::string_view> find_xml(const TextFile& file);

/// The root element of `xml`, a part of `file`. Throws InputError if its tags are malformed or do not nest.
std::string_view root_element(const TextFile& file, std::string_view xml);

}  // namespace scree::detail::topo
