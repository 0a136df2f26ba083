// Judges by their names which of an archive's files may be the data.
#pragma once

#include <string>
#include <vector>

namespace io {

/// Leaves out documents, pictures and hidden files. Beside NAME.mtx, NAME.e or out.NAME, it also leaves out
/// the companions.
std::vector<std::string> candidates_among(std::vector<std::string> names);

/// Whether it is named like a file that goes with a graph of SuiteSparse, Graphalytics or KONECT.
bool is_companion(const std::string& name);

}  // namespace io
