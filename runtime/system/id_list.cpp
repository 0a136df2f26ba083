#include "runtime/system/id_list.hpp"

#include <algorithm>

#include "host/base/text.hpp"

namespace scree::detail::topo {

std::optional<int> parse_id(std::string_view word) {
  const std::optional<unsigned> id = to_number<unsigned>(word);
  return id && *id <= kMaxId ? std::optional<int>(*id) : std::nullopt;
}

std::optional<IdList> parse_id_list(std::string_view list) {
  std::vector<std::pair<int, int>> ranges;
  while (!list.empty()) {
    const std::string_view range = list.substr(0, list.find(','));
    list.remove_prefix(std::min(list.size(), range.size() + 1));
    const std::size_t dash = range.find('-');
    const std::optional<int> first = parse_id(range.substr(0, dash));
    const std::optional<int> last = dash == std::string_view::npos ? first : parse_id(range.substr(dash + 1));
    if (!first || !last || *last < *first) return std::nullopt;
    ranges.emplace_back(*first, *last);
  }
  std::sort(ranges.begin(), ranges.end());
  IdList ids;
  for (const auto& [first, last] : ranges) {
    for (int id = ids.empty() ? first : std::max(first, ids.back() + 1); id <= last; ++id) ids.push_back(id);
  }
  return ids;
}

std::string id_list_text(const IdList& ids) {
  std::string list;
  for (std::size_t first = 0, last = 0; first < ids.size(); first = ++last) {
    while (last + 1 < ids.size() && ids[last + 1] == ids[last] + 1) ++last;
    if (first > 0) list += ',';
    list += std::to_string(ids[first]);
    if (last > first) list += '-' + std::to_string(ids[last]);
  }
  return list;
}

}  // namespace scree::detail::topo
