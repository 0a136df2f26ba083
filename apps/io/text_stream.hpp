// Reads a file or a pipe from start to end as text.
#pragma once

#include "runtime/system/descriptor.hpp"
#include "tools/common/decoding.hpp"

namespace io {

using scree::detail::Descriptor;
using scree::detail::system_cause;

/// Turns CRLF and CR into LF, from `from` on. `after_cr` says whether the text before ended in CR.
void unify_line_ends(std::string& text, std::size_t from = 0, bool after_cr = false);

/// Undoes gzip and, where a byte-order mark announces them, UTF-16 and UTF-32. Every line end becomes LF.
/// Throws BadInput for what cannot be read as text.
class TextStream {
 public:
  /// "-" is standard input.
  explicit TextStream(std::string path);
  ~TextStream();

  /// Appends the next stretch to `text`. False at the end.
  bool read(std::string& text);

  /// Whether the file's bytes are the text itself, from offset mark_bytes() on.
  bool is_plain() const { return !gunzip_ && encoding_.unit_bytes == 1; }
  std::uint64_t mark_bytes() const { return encoding_.mark.size(); }
  /// Goes on from the start of a line of a plain, regular file.
  void seek(std::uint64_t offset);

 private:
  class Gunzip;

  std::string read_file();
  std::string read_bytes();
  std::string decoded(const std::string& block);
  void refuse_unless_text() const;

  std::string path_;
  Descriptor file_;
  std::unique_ptr<Gunzip> gunzip_;
  scree::detail::Encoding encoding_;
  std::string ahead_;      // The constructor has looked at these bytes.
  std::string undecoded_;  // A block may end in the middle of a character.
  bool after_cr_ = false;
};

}  // namespace io
