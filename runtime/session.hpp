// All that stands behind a Runtime, which its arrays and epochs share. It only owns: each part is given the
// parts above it in this list that it needs, and they are destroyed in the opposite order.
#pragma once

#include <scree/runtime.hpp>

#include "runtime/epochs.hpp"

namespace scree::detail {

/// Tests change these.
struct Hooks {
  TransportFactory make_transport;
  u64 counter_start = 0;
  std::optional<bool> polls_inline;
};

struct Session {
  // These two are for the project's own tests and tools.
  static Runtime start(const Config& config, const Hooks& hooks);
  static const Session& of(const Runtime& rt) { return *rt.session_; }

  Config config;
  std::string transport_name = "none";
  std::vector<u32> local_pes;  // These are the PEs on this machine, this one among them.
  Tracer tracer;

  std::unique_ptr<Rendezvous> rendezvous;
  std::unique_ptr<SharedState> state;
  std::unique_ptr<Memory> memory;
  std::unique_ptr<Engine> engine;
  std::unique_ptr<Failures> failures;
  std::unique_ptr<Executor> executor;
  std::unique_ptr<Progress> progress;
  std::unique_ptr<Collectives> collectives;
  std::unique_ptr<Arrays> arrays;
  std::unique_ptr<Epochs> epochs;
};

}  // namespace scree::detail
