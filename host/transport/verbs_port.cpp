#include "host/transport/verbs_port.hpp"

#include <netinet/in.h>

#include <cstring>
#include <map>

#include "host/base/text.hpp"
#include "host/transport/verbs_rules.hpp"

namespace scree::detail {
namespace {

using DeviceList = Handle<ibv_device*, ibv_free_device_list>;

/// Ranks a GID for RoCE. Version 2 crosses routers, and clusters mostly route IPv4. A link-local address
/// serves only as a last resort.
int merit_of(const ibv_gid_entry& entry) {
  in6_addr address{};
  std::memcpy(&address, entry.gid.raw, sizeof address);
  const int reach = IN6_IS_ADDR_V4MAPPED(&address) ? 4 : IN6_IS_ADDR_LINKLOCAL(&address) ? 0 : 2;
  return reach + (entry.gid_type == IBV_GID_TYPE_ROCE_V2 ? 1 : 0);
}

void choose_gid(VerbsPort& port, int wanted) {
  std::optional<ibv_gid_entry> best;
  std::string present;
  for (int index = 0; index < std::min(port.attributes.gid_tbl_len, 256); ++index) {
    ibv_gid_entry entry{};
    if (ibv_query_gid_ex(port.context.get(), port.number, index, &entry, 0) != 0) continue;
    present += text(present.empty() ? "" : ", ", index);
    if (wanted >= 0 ? index == wanted : !best || (port.is_ethernet() && merit_of(entry) > merit_of(*best)))
      best = entry;
  }
  if (present.empty())
    throw InputError(text("RDMA port ", port.name, " has no GID; give its network interface an address"));
  if (!best)
    throw InputError(
        text("SCREE_VERBS_GID=", wanted, ", but RDMA port ", port.name, " has only the GIDs ", present));
  port.gid_index = static_cast<u8>(best->gid_index);
  port.gid = best->gid;
  port.gid_type = best->gid_type;
}

void choose_partition(VerbsPort& port, int wanted) {
  std::vector<u16> keys;
  std::string present;
  for (__be16 key = 0;
       keys.size() < port.attributes.pkey_tbl_len &&
       ibv_query_pkey(port.context.get(), port.number, static_cast<int>(keys.size()), &key) == 0;) {
    keys.push_back(ntohs(key));
    if ((keys.back() & 0x7fff) != 0) present += text(present.empty() ? "0x" : ", 0x", std::hex, keys.back());
  }
  const std::optional<u16> index = partition_index(keys, wanted);
  if (!index && wanted >= 0) {
    throw InputError(text("SCREE_VERBS_PKEY=0x", std::hex, wanted, ", but RDMA port ", port.name,
                          " has only the keys ", present));
  }
  port.partition_index = index.value_or(0);
}

}  // namespace

VerbsPort open_verbs_port(const VerbsOptions& options) {
  ibv_fork_init();  // Before Linux 5.12, a fork would otherwise move registered pages away from the adapter.
  int count = 0;
  const DeviceList devices(ibv_get_device_list(&count));
  if (!devices || count == 0) {
    throw InputError(text("SCREE_TRANSPORT=verbs, but there is no RDMA device: ",
                          devices ? "libibverbs finds none (are its drivers, ibverbs-providers, installed?)"
                                  : "the kernel has no RDMA support loaded (ib_uverbs)",
                          "; SCREE_TRANSPORT=ucx needs none"));
  }

  const std::vector<RdmaPort> all = rdma_ports();
  std::vector<RdmaPort> allowed;
  std::map<std::string, ibv_device*> by_name;
  std::string found;
  const auto note = [&](const auto&... words) { found += text(found.empty() ? "" : ", ", words...); };
  for (ibv_device* device : std::span(devices.get(), count)) {
    const std::string name = ibv_get_device_name(device);
    const Handle<ibv_context, ibv_close_device> context(ibv_open_device(device));
    ibv_device_attr attributes{};
    if (!context || ibv_query_device(context.get(), &attributes) != 0) {
      note(name, " (cannot be opened: ", std::strerror(errno), ")");
      continue;
    }
    if (device->transport_type != IBV_TRANSPORT_IB || attributes.max_srq == 0) {
      note(name, " (not InfiniBand or RoCE with shared receive queues)");
      continue;
    }
    by_name[name] = device;
    for (RdmaPort port : all) {
      if (port.device != name) continue;
      note(name, " port ", port.number,
           !port.active            ? " (down)"
           : port.manages_switches ? " (for NVSwitches)"
                                   : " (active)");
      port.manages_switches &= options.device.empty();  // A device that the user names is allowed.
      if ((options.device.empty() || options.device == name) &&
          (options.port == 0 || options.port == port.number))
        allowed.push_back(port);
    }
  }
  const RdmaPort* nearest = nearest_port(allowed, options.place);
  if (nearest == nullptr) {
    throw InputError(text("SCREE_TRANSPORT=verbs, but there is no active RDMA port",
                          options.device.empty() ? "" : text(" with SCREE_VERBS_DEVICE=", options.device),
                          options.port == 0 ? "" : text(" with SCREE_VERBS_PORT=", options.port),
                          "; this machine has ", found));
  }
  VerbsPort best{nullptr, nearest->name(), static_cast<u8>(nearest->number)};
  best.context.reset(ibv_open_device(by_name[nearest->device]));
  if (!best.context || ibv_query_port(best.context.get(), best.number, &best.attributes) != 0)
    throw Error(text("cannot open RDMA port ", best.name, ": ", std::strerror(errno)));
  choose_gid(best, options.gid);
  choose_partition(best, options.partition_key);
  return best;
}

}  // namespace scree::detail
