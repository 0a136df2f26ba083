// Defines the path of an input, which names a file or, as ARCHIVE/MEMBER, a file in an archive.
#pragma once

#include <string>

namespace io {

struct InputPath {
  std::string file, member;
};

/// The member is whatever follows the first part of the path that is not a folder. It may be empty.
InputPath split_input_path(const std::string& path);

/// Whether there is such a file, or such a member in an archive that is not a pipe. A compressed tar archive
/// has to be unpacked as far as that member.
bool input_exists(const std::string& path);

/// Returns the extension in lower case and without its dot, passing over .gz, .bz2, .xz and .zst.
std::string format_extension(const std::string& path);

}  // namespace io
