#pragma once

#include <vector>

namespace scree::run {

/// Runs `n_pes` copies of `command`, which ends with a null, and returns the job's exit status.
int run_job(int n_pes, const std::vector<char*>& command);

}  // namespace scree::run
