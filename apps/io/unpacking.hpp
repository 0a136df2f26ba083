// Opens an input through its layers. These may be a compression, an archive in that, and a compression of the
// archive's member. The first bytes of each say what it is.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "io/byte_source.hpp"

namespace io {

/// Returns the innermost layer. "-" is standard input. Throws BadInput.
std::unique_ptr<ByteSource> open_unpacked(const std::string& path);

/// Does the same, but does not look into an archive's member.
std::unique_ptr<ByteSource> open_file_or_member(const std::string& path);

/// Looks at the start of a file, which must not be a pipe, and unpacks nothing.
bool is_packed(const std::string& path);

// gunzip.cpp and archive.cpp define the layers.

std::unique_ptr<ByteSource> open_gzip(std::unique_ptr<ByteSource> packed);

/// `kind` is bzip2, xz or zstd.
std::unique_ptr<ByteSource> open_compressed(std::unique_ptr<ByteSource> packed, std::string_view kind);

/// `kind` is tar or zip. An empty `member` asks for the only one that may be data. If the archive has been
/// read past that to make sure, this returns null and sets `member`.
std::unique_ptr<ByteSource> open_member(std::unique_ptr<ByteSource> packed, std::string_view kind,
                                        std::string& member);

}  // namespace io
