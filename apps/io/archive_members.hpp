// Judges by their names which of an archive's files may be the data.
#pragma once

#include <string>
#include <vector>

namespace io {

/// Leaves out documents, pictures, hidden files and notes about the data. Beside a .mtx or .e file, it also
/// leaves out the companions.
std::vector<std::string> candidates_among(std::vector<std::string> names);

/// Whether it is named like a file that goes with a matrix of SuiteSparse or a graph of Graphalytics.
bool is_companion(const std::string& name);

}  // namespace io
