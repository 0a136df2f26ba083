// Starts the PEs' processes, and makes sure that none outlives the launcher.
#pragma once

#include <csignal>
#include <vector>

#include "runtime/system/descriptor.hpp"

namespace scree::run {

using detail::Descriptor;

/// Returns `result`, or throws std::system_error if that is -1.
int checked(int result, const char* what);

struct Started {
  pid_t pid;
  Descriptor socket;
};

/// Starts PE `pe` with the signal mask `mask`. Throws InputError if the program cannot be run.
Started start_pe(const std::vector<char*>& command, int pe, int n_pes, const sigset_t& mask);

/// Keeps the next descriptors from taking the numbers of standard streams that are closed.
void occupy_standard_streams();
bool output_has_no_reader();

/// Has orphaned descendants become children of this process, where kill_descendants finds them.
void adopt_orphans();
void kill_descendants();

/// Runs `n_pes` copies of `command`, which ends with a null, and returns the job's exit status.
int run_job(int n_pes, const std::vector<char*>& command);

}  // namespace scree::run
