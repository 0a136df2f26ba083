// Recognises that a process is one of several, even under a launcher that Scree cannot talk to.
#pragma once

#include <cstdlib>
#include <optional>

#include "host/base/text.hpp"

namespace scree::detail {

/// Returns the launcher's variable that says so, as NAME=value, or nothing if there is none.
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

}  // namespace scree::detail
