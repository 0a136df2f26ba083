// Owns a PE's rails, their proxies and the control traffic on rail 0. It connects, polls and stops them.
#pragma once

#include "host/bootstrap/rendezvous.hpp"
#include "host/control/control_plane.hpp"
#include "host/engine/proxy.hpp"
#include "host/rail/rail.hpp"

namespace scree::detail {

class Engine {
 public:
  static std::size_t shared_bytes(const EngineOptions& options, const Routes& routes);

  /// `shared` is zeroed, aligned to 128 bytes and outlives the engine. One PE needs no `make_transport`.
  Engine(Routes given_routes, EngineOptions given_options, SharedState& state, Rendezvous& rendezvous,
         u8* shared, const TransportFactory& make_transport);

  // The PEs start in this order, and exchange their addresses after the first call.
  Bytes addresses() const;
  void connect(const std::vector<Bytes>& addresses);
  void start();
  /// Returns the neighbours from which some rail has not heard yet.
  std::set<u32> unheard() const;

  /// Steps the rails, if that is up to the threads that wait. Returns whether anything moved.
  bool poll_inline();
  /// Tells the proxies that they have been given work.
  void wake();
  /// Returns a figure's sum over the rails.
  u64 sum(Total RailStatus::*figure) const;

  /// In a failed job, waits until the neighbours know of it, but no longer than the grace.
  void await_announcement();
  /// Sees this PE's last messages off and disconnects. The rails and the control plane are then gone.
  void stop();
  bool running() const { return !proxies_.empty(); }

  const std::vector<std::unique_ptr<Rail>>& rails() const { return rails_; }
  ControlPlane& control() const { return *control_; }

  const Routes routes;
  const EngineOptions options;
  PeMemory& memory;

 private:
  bool step(u32 rail) noexcept;
  bool step_all();
  StallReporter::Sample sample() const;

  SharedState& state_;
  std::unique_ptr<ControlPlane> control_;  // The transports call it, so it outlives the rails.
  std::vector<std::unique_ptr<Rail>> rails_;
  std::vector<std::unique_ptr<Proxy>> proxies_;
};

}  // namespace scree::detail
