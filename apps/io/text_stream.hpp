// Reads a file or a pipe from start to end as text.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "common/progress.hpp"
#include "io/byte_source.hpp"
#include "runtime/system/descriptor.hpp"
#include "tools/common/decoding.hpp"

namespace io {

using scree::detail::Descriptor;
using scree::detail::system_cause;
using scree::detail::unify_line_ends;

/// Unpacks the input as open_unpacked() does, and decodes it as Decoder does. Throws BadInput for what cannot
/// be read as text.
class TextStream {
 public:
  /// "-" is standard input. `warn` is called when the end has been read.
  explicit TextStream(const std::string& path, app::Warn warn = app::warn_on_stderr);

  /// For an archive, this is ARCHIVE/MEMBER.
  const std::string& path() const { return source_->path(); }

  /// Appends the next stretch to `text`. False at the end.
  bool read(std::string& text);

  /// Whether the file's bytes are the text itself, from offset mark_bytes() on.
  bool is_plain() const { return source_->descriptor() >= 0 && decoder_->keeps_bytes(); }
  std::uint64_t mark_bytes() const { return mark_bytes_; }
  /// Goes on from the start of a line of a plain, regular file.
  void seek(std::uint64_t offset);

 private:
  void decode(std::string_view bytes, std::string& text);

  std::unique_ptr<ByteSource> source_;
  app::Warn warn_;
  std::optional<scree::detail::Decoder> decoder_;
  std::uint64_t mark_bytes_ = 0;
  std::string ahead_;  // The constructor has looked at this text.
};

}  // namespace io
