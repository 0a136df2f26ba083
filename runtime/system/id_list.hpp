// Lists of CPUs, NUMA nodes or GPUs as Linux and nvidia-smi write them: "0-11,24-35".
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace scree::detail::topo {

/// Ascending, with no repeats.
using IdList = std::vector<int>;

inline constexpr int kMaxId = 16383;

/// A number from 0 to kMaxId, and nothing else.
std::optional<int> parse_id(std::string_view word);
std::optional<IdList> parse_id_list(std::string_view list);
std::string id_list_text(const IdList& ids);

}  // namespace scree::detail::topo
