// Chooses and opens the RDMA device, port and GID that a verbs transport uses.
#pragma once

#include <infiniband/verbs.h>

#include "host/transport/transport.hpp"

namespace scree::detail {

struct VerbsPort {
  Handle<ibv_context, ibv_close_device> context;
  std::string name;  // An example is "mlx5_0:1".
  u8 number = 0;
  ibv_port_attr attributes{};
  u8 gid_index = 0;
  ibv_gid gid{};
  u32 gid_type = 0;
  u16 partition_index = 0;

  bool is_ethernet() const { return attributes.link_layer == IBV_LINK_LAYER_ETHERNET; }
};

/// Chooses what `options` leave open: the nearest port, a partition, and on RoCE a routable GID. If a choice
/// cannot be met, it throws an InputError that says what the machine has.
VerbsPort open_verbs_port(const VerbsOptions& options);

}  // namespace scree::detail
