// What this process may use of its machine.
#pragma once

#include <sched.h>

#include <filesystem>

#include "host/base/types.hpp"

namespace scree::detail {

std::string host_name();
std::string cpu_name();

/// The affinity that this thread inherited.
cpu_set_t allowed_cpus();

/// How many cores a PE can call its own, given the affinities of all PEs on its machine (its own among them)
/// and its control group's quota.
double share_of_cores(const cpu_set_t& own, const std::vector<cpu_set_t>& all);

/// Memory that can be taken without swapping or passing a control group's limit. Tests give a `root` of their
/// own.
u64 available_host_memory(const std::filesystem::path& root = "/");

/// Throws Error if `bytes` are not available. The kernel would promise them, and then end the process. Small
/// requests are checked once they add up.
void require_host_memory(double bytes);

/// Clauses for the end of an error, which name the limits that are low enough to have caused it.
std::string scarcities();

}  // namespace scree::detail
