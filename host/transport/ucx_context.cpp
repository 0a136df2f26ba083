#include "host/transport/ucx_context.hpp"
#include "host/base/text.hpp"

#include <bit>
#include <cstdlib>

namespace scree::detail {
namespace {

using UcxSettings = std::vector<std::pair<std::string, std::string>>;

/// A batch of the default size fits this. UCX silently truncates segments of 64 KiB or more in shared memory.
constexpr const char* kSegmentBytes = "65472";

bool set_by_user(std::initializer_list<const char*> families, const char* name) {
  return std::any_of(families.begin(), families.end(), [&](const char* family) {
    return std::getenv(text("UCX_", family, name).c_str()) != nullptr;
  });
}

/// Returns the settings for shared memory that Scree changes. UCX assumes that they are the same on every PE.
UcxSettings shared_memory_settings(u32 n_pes) {
  const u32 slots = std::clamp(std::bit_ceil(n_pes), 4U, 32U);
  const UcxSettings all = {
      // Otherwise asking for reports of failed peers silently swaps shared memory for TCP.
      {"ERROR_HANDLING", "y"},
      // A batch then crosses whole, and is not copied once more to join its fragments.
      {"SEG_SIZE", kSegmentBytes},
      // Senders cycle through all of these large segments, so there should be few enough to stay in cache.
      {"FIFO_SIZE", text(slots)},
      {"RX_BUFS_GROW", text(slots + 4)},
  };
  UcxSettings settings;
  for (const auto& [name, value] : all) {
    if (!set_by_user({"", "MM_", "POSIX_", "SYSV_"}, name.c_str()))
      settings.emplace_back("MM_" + name, value);
  }
  return settings;
}

/// Returns settings with which a batch of the default size crosses a reliable connection whole. There are
/// fewer of these larger segments, so they take no more memory than UCX's own. The settings make sense only
/// together.
UcxSettings reliable_connection_settings() {
  UcxSettings settings = {
      {"SEG_SIZE", kSegmentBytes}, {"RX_QUEUE_LEN", "511"}, {"RX_BUFS_GROW", "576"}, {"TX_BUFS_GROW", "64"}};
  for (auto& [name, value] : settings) {
    if (set_by_user({"", "IB_", "RC_", "RC_VERBS_", "RC_MLX5_", "DC_MLX5_"}, name.c_str())) return {};
    name.insert(0, "RC_");
  }
  return settings;
}

UcxContext open_with(const UcxOptions& options, const UcxSettings& settings) {
  ucp_config_t* raw = nullptr;
  check_ucx(ucp_config_read(nullptr, nullptr, &raw), "read its settings");
  const Handle<ucp_config_t, ucp_config_release> config(raw);
  for (const auto& [name, value] : settings) ucp_config_modify(raw, name.c_str(), value.c_str());

  ucp_params_t params{};
  // With the estimates, UCX prefers dynamic connections in a large job.
  params.field_mask =
      UCP_PARAM_FIELD_FEATURES | UCP_PARAM_FIELD_ESTIMATED_NUM_EPS | UCP_PARAM_FIELD_ESTIMATED_NUM_PPN;
  params.features = UCP_FEATURE_AM;
  params.estimated_num_eps = options.n_pes;
  params.estimated_num_ppn = options.pes_on_machine;
  ucp_context_h context = nullptr;
  check_ucx(ucp_init(&params, raw, &context), "start (see UCX_TLS and UCX_NET_DEVICES)");
  return UcxContext(context);
}

/// Returns UCX's list of resources. Each line ends with a transport and a device, as in "rc_verbs/mlx5_0:1".
std::string resources_of(const UcxContext& context) {
  char* listing = nullptr;
  std::size_t size = 0;
  if (FILE* stream = open_memstream(&listing, &size)) {
    ucp_context_print_info(context.get(), stream);
    fclose(stream);
  }
  const Handle<void, std::free> owner(listing);
  return {listing, size};
}

}  // namespace

void check_ucx(ucs_status_t status, const char* what) {
  if (status != UCS_OK) throw Error(text("UCX could not ", what, ": ", ucs_status_string(status)));
}

std::vector<RdmaPort> ports_among(const std::string& resources, std::vector<RdmaPort> ports) {
  std::erase_if(ports, [&](const RdmaPort& port) {
    return resources.find("/" + port.name() + "\n") == std::string::npos;
  });
  return ports;
}

std::string narrowed_devices(const std::string& resources, const RdmaPort& port) {
  std::string devices = port.name();
  std::istringstream words(resources);
  for (std::string word; words >> word;) {
    if (word.starts_with("tcp/")) devices += "," + word.substr(4);
  }
  return devices;
}

OpenUcx open_ucx_context(const UcxOptions& options) {
  // UCX warns of settings for transports that it does not use, and only an open context knows which it uses.
  const UcxSettings for_shared_memory = shared_memory_settings(options.n_pes);
  UcxContext first = open_with(options, for_shared_memory);
  const std::string resources = resources_of(first);
  const auto has = [&](const char* transport) {
    return resources.find(text(' ', transport, '/')) != std::string::npos;
  };

  UcxSettings settings = has("posix") || has("sysv") ? for_shared_memory : UcxSettings{};
  if (has("rc_verbs") || has("rc_mlx5") || has("dc_mlx5")) {
    for (auto& setting : reliable_connection_settings()) settings.push_back(std::move(setting));
  }

  // Eager messages take one lane, so UCX would put every rail of every PE on the first adapter.
  std::vector<RdmaPort> ports = ports_among(resources, rdma_ports());
  const char* named = std::getenv("UCX_NET_DEVICES");
  const RdmaPort* nearest = nearest_port(ports, options.place);
  if (nearest != nullptr && ports.size() > 1 && (named == nullptr || std::string_view(named) == "all")) {
    settings.emplace_back("NET_DEVICES", narrowed_devices(resources, *nearest));
    ports = {*nearest};
  }
  std::string adapters;
  for (const RdmaPort& port : ports) adapters += (adapters.empty() ? "" : ",") + port.name();
  if (settings == for_shared_memory) return {std::move(first), adapters};
  first.reset();
  return {open_with(options, settings), adapters};
}

}  // namespace scree::detail
