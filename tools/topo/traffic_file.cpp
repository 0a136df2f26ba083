#include "tools/topo/traffic_file.hpp"

#include <nlohmann/json.hpp>

#include "host/base/text.hpp"
#include "tools/topo/model/topology.hpp"

namespace scree::detail::topo {
namespace {

/// The library's words, without its error number and position.
std::string cause_in(const nlohmann::json::exception& error) {
  const std::string_view what = error.what();
  const std::size_t colon = what.find(": ");
  return printable(what.substr(colon != std::string_view::npos ? colon + 2 : what.find(' ') + 1, 200));
}

nlohmann::json parse_json(const TextFile& file) {
  const std::string_view content = file.content();
  try {
    return nlohmann::json::parse(content);
  } catch (const nlohmann::json::parse_error& error) {
    const std::size_t at = std::min(error.byte - 1, content.find_last_not_of(" \t\n"));
    file.fail(content.substr(at), "expected the JSON that SCREE_STATS records: ", cause_in(error));
  } catch (const nlohmann::json::exception& error) {
    file.fail(content, cause_in(error));
  }
}

}  // namespace

Pattern read_traffic(const TextFile& file) {
  const nlohmann::json stats = parse_json(file);
  const auto require = [&](bool holds, const char* key, const auto&... expected) {
    if (holds) return;
    const std::size_t at = file.content().find(text('"', key, '"'));
    file.fail(file.content().substr(at == std::string_view::npos ? 0 : at), "expected \"", key, "\" to ",
              expected...);
  };
  const nlohmann::json missing;
  const auto field = [&](const char* key) -> const nlohmann::json& {
    return stats.contains(key) ? stats[key] : missing;
  };

  require(field("format") == "scree-stats", "format",
          "be \"scree-stats\", as in a file that SCREE_STATS records");
  require(field("version") == 1, "version", "be 1, the only one that this program reads");
  const nlohmann::json &pes = field("pes"), &rows = field("traffic_bytes");
  require(pes.is_number_unsigned() && pes >= 1 && pes <= kMaxGpus, "pes", "be from 1 to ", kMaxGpus,
          ", the most GPUs on one machine");
  const auto size = pes.get<std::size_t>();
  require(rows.is_array() && rows.size() == size, "traffic_bytes", "have a row for each of ", size, " PEs");

  std::vector<std::vector<double>> bytes;
  for (const nlohmann::json& row : rows) {
    const auto is_count = [](const nlohmann::json& cell) {
      return cell.is_number() && cell.get<double>() >= 0;
    };
    require(row.is_array() && row.size() == size && std::all_of(row.begin(), row.end(), is_count),
            "traffic_bytes", "have ", size, " counts of bytes in the row of PE ", bytes.size());
    bytes.push_back(row.get<std::vector<double>>());
  }
  return Pattern::of_traffic(bytes);
}

}  // namespace scree::detail::topo
