// Writes the files of SCREE_STATS and SCREE_TRACE. Each PE makes its part, and PE 0 joins and writes them.
#pragma once

#include "runtime/backend/executor.hpp"
#include "runtime/observe/tracer.hpp"

namespace scree::detail {

/// Throws InputError if `path` could not be written, so that a long run does not find out at its end.
void require_writable(const char* variable, const std::string& path);

/// Returns this PE's part.
Bytes report_of(const Config& config, const Memory& memory, const Engine& engine, Executor& executor,
                const Tracer& tracer);
/// `reports` has each PE's. Throws Error if a file cannot be written; what was there then stays.
void write_reports(const Config& config, const std::string& transport, const std::vector<ByteView>& reports);

}  // namespace scree::detail
