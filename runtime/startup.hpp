// Joins the job, and builds a Session. Whatever goes wrong on one PE is passed to all of them, so that none
// is left waiting.
#pragma once

#include "runtime/session.hpp"

namespace scree::detail {

/// Tests change these.
struct Hooks {
  TransportFactory make_transport;
  u64 counter_start = 0;
  std::optional<bool> polls_inline;
};

/// Reads the settings from the environment if `config` is null.
std::shared_ptr<Session> join(const Config* config, const Hooks& hooks);

/// Makes a transport with the PE's settings, on the adapter of that rail.
std::unique_ptr<Transport> transport_for(const Session& session, u32 rail);

}  // namespace scree::detail
