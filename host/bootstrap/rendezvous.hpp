// How the PEs of a job find each other: an all-gather of a few bytes, from whatever started them.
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
  /// How long an all_gather waits for the others, unless it is the program's own.
  Clock::duration patience = std::chrono::seconds(60);

  /// Every PE's bytes, of any length, in the order of the PEs.
  virtual std::vector<Bytes> all_gather(ByteView mine) = 0;

  /// A PE that the launcher has seen end, and how. It does not wait, and is not called during an all_gather.
  virtual std::optional<std::pair<u32, std::string>> ended_pe() { return std::nullopt; }
  /// Tells the launcher that the job has failed, and whether for a PE that is lost.
  virtual void report_failure(bool /*lost*/) {}
};

/// The words for a PE that has outlasted Rendezvous::patience.
inline constexpr const char* kTooLate = "it did not get there within SCREE_TIMEOUT";

using GatherCallback = std::function<void(const void* mine, void* all, std::size_t bytes)>;

std::unique_ptr<Rendezvous> callback_rendezvous(int pe, int n_pes, GatherCallback all_gather);
std::unique_ptr<Rendezvous> launcher_rendezvous();
std::unique_ptr<Rendezvous> pmix_rendezvous();

/// scree-run's if that started this process, else PMIx's, else that of a job of one.
std::unique_ptr<Rendezvous> rendezvous_from_environment();

/// Marks the environment, so that processes which this one starts or forks are no part of its job.
void claim_place();

/// Throws Error if the variable is set to anything but a number.
std::optional<u32> number_from_environment(const char* name);

}  // namespace scree::detail
