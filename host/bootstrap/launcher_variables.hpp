// Reads what launchers tell a process in its environment. Programs ask too, without linking the library.
#pragma once

#include <unistd.h>

#include "host/base/text.hpp"
#include "host/bootstrap/launcher_protocol.hpp"

namespace scree::detail {

/// Returns the variable, with its value, by which any launcher says that this process is one of several.
inline std::optional<std::string> sign_of_siblings() {
  // These are Slurm's, MPICH's two, Open MPI's and torchrun's.
  for (const char* name :
       {"SLURM_STEP_NUM_TASKS", "PMI_SIZE", "MPI_LOCALNRANKS", "OMPI_COMM_WORLD_SIZE", "WORLD_SIZE"}) {
    const char* size = std::getenv(name);
    if (size != nullptr && std::strtol(size, nullptr, 10) > 1) return text(name, "=", size);
  }
  // MPICH's mpiexec -pmi-port tells the size only to those who connect.
  if (const char* port = std::getenv("PMI_PORT")) return text("PMI_PORT=", port);
  return std::nullopt;
}

inline std::string pmix_job() {
  const char* name = std::getenv("PMIX_NAMESPACE");
  return name != nullptr ? name : "";
}

/// Whether the launcher's variables were meant for an ancestor of this process, which has taken that place.
inline bool place_is_taken() {
  const char* claim = std::getenv(kClaimVariable);
  if (claim == nullptr) return false;
  char* rest = nullptr;
  if (std::strtol(claim, &rest, 10) == getpid()) return false;
  if (pmix_job().empty() || rest == text(':', pmix_job())) return true;
  // That ancestor has started a launcher of its own.
  unsetenv(kLauncherSocketVariable);
  unsetenv("SCREE_PE");
  unsetenv("SCREE_N_PES");
  unsetenv(kClaimVariable);
  return false;
}

/// Whether this process speaks for all before a job is joined, or if that fails.
inline bool launcher_says_first() {
  if (place_is_taken()) return true;
  for (const char* name : {"SCREE_PE", "PMIX_RANK", "SLURM_PROCID"}) {
    if (const char* rank = std::getenv(name)) return std::string_view(rank) == "0";
  }
  return true;
}

}  // namespace scree::detail
