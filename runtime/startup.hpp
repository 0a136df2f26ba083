// Joins the job. Whatever goes wrong on one PE is passed to all of them, so that none is left waiting.
#pragma once

#include "runtime/backend/backend.hpp"

namespace scree::detail {

/// What tests change.
struct Hooks {
  TransportFactory make_transport;
  u64 counter_start = 0;
  std::optional<bool> polls_inline;
};

/// A PE that has joined. The order of the members is the order in which they depend on each other.
struct Membership {
  struct Detach {
    void operator()(Device* attached) const { attached->detach(); }
  };

  Config config;
  std::string configured_node;  // Config::node as it was given
  std::optional<Nodes> nodes;
  std::unique_ptr<Rendezvous> rendezvous;
  std::unique_ptr<Device> device;
  std::unique_ptr<Fabric> fabric;
  std::unique_ptr<Device, Detach> attachment;
  u32 housemates = 1, rank_on_machine = 0;  // The PEs on this machine include this one.
  std::vector<u32> host_memory_users;       // the PEs on this machine whose arrays are in its memory
};

RailPlace place_of(const Membership& member, u32 rail);
/// A transport with the PE's settings, on the adapter of that rail.
std::unique_ptr<Transport> transport_for(const Membership& member, u32 rail);

/// Reads the settings from the environment if `config` is null.
Membership join(const Config* config, const Hooks& hooks);

}  // namespace scree::detail
