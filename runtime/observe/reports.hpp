// The files of SCREE_STATS and SCREE_TRACE. Each PE makes its part, and PE 0 joins and writes them.
#pragma once

#include "host/base/types.hpp"

namespace scree::detail {

class Core;

/// Throws InputError if `path` could not be written, so that a long run does not find out at its end.
void require_writable(const char* variable, const std::string& path);

Bytes report_of(const Core& core);
/// `reports` has each PE's. Throws Error if a file cannot be written; what was there then stays.
void write_reports(const Core& core, const std::vector<ByteView>& reports);

}  // namespace scree::detail
