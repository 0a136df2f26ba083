// Opens a UCX context with the settings and the adapter that suit a rail.
#pragma once

#include <ucp/api/ucp.h>

#include "host/transport/transport.hpp"

namespace scree::detail {

using UcxContext = Handle<ucp_context, ucp_cleanup>;

void check_ucx(ucs_status_t status, const char* what);

struct OpenUcx {
  UcxContext context;
  std::string adapters;  // Transport::adapters() returns this.
};

/// A setting that the user has made stays as it is.
OpenUcx open_ucx_context(const UcxOptions& options);

/// Returns those of `ports` that are in a context's list of its resources.
std::vector<RdmaPort> ports_among(const std::string& resources, std::vector<RdmaPort> ports);

/// Returns the value of NET_DEVICES that leaves such a context one RDMA port and all its network interfaces.
std::string narrowed_devices(const std::string& resources, const RdmaPort& port);

}  // namespace scree::detail
