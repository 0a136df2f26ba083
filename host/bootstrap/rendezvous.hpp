// The PEs of a job find each other through an all-gather of a few bytes, which their launcher provides.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "host/base/types.hpp"

namespace scree::detail {

class Rendezvous {
 public:
  Rendezvous(u32 pe, u32 n_pes) : pe(pe), n_pes(n_pes) {}
  virtual ~Rendezvous() = default;

  const u32 pe, n_pes;
  /// An all_gather waits this long for the other PEs, unless it is the program's own callback.
  Clock::duration patience = std::chrono::seconds(60);

  /// Returns every PE's bytes, which may differ in length, in the order of the PEs.
  virtual std::vector<Bytes> all_gather(ByteView mine) = 0;

  /// Returns a PE that the launcher has seen end, and how. It never waits. Do not call it in an all_gather.
  virtual std::optional<std::pair<u32, std::string>> ended_pe() { return std::nullopt; }
  /// Tells the launcher that the job has failed, and whether the cause is a lost PE.
  virtual void report_failure(bool /*lost*/) {}
};

/// Errors say this of a PE that has outlasted Rendezvous::patience.
inline constexpr const char* kTooLate = "it did not get there within SCREE_TIMEOUT";

using GatherCallback = std::function<void(const void* mine, void* all, std::size_t bytes)>;

std::unique_ptr<Rendezvous> callback_rendezvous(int pe, int n_pes, GatherCallback all_gather);
std::unique_ptr<Rendezvous> launcher_rendezvous();
std::unique_ptr<Rendezvous> pmix_rendezvous();

/// Returns scree-run's rendezvous if that started this process, else PMIx's, else that of a job of one PE.
std::unique_ptr<Rendezvous> rendezvous_from_environment();

/// Marks the environment, so that processes which this one starts or forks are no part of its job.
void claim_place();

/// Throws Error if the variable is set to anything but a number.
std::optional<u32> number_from_environment(const char* name);

}  // namespace scree::detail
