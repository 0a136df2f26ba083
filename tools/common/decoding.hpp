// Turns a file's bytes into text, and that into text that is safe to show.
#pragma once

#include <iconv.h>

#include <cwchar>
#include <functional>
#include <string>
#include <string_view>

#include "host/base/text.hpp"

namespace scree::detail {

/// Turns CRLF and CR into LF, from `from` on. `after_cr` says whether the text before ended in CR.
void unify_line_ends(std::string& text, std::size_t from = 0, bool after_cr = false);

/// Text that starts with the byte-order mark of UTF-16 or UTF-32 becomes UTF-8. Any other keeps its bytes,
/// valid or not, apart from UTF-8's mark. Every line end becomes LF.
class Decoder {
 public:
  /// Takes the byte-order mark of UTF-8 off `start`, which has yet to be given to append().
  explicit Decoder(std::string_view& start);

  /// Appends the text of the next bytes, where none stand for the end. Returns why it cannot, or else
  /// nothing.
  std::string append(std::string_view bytes, std::string& text);
  bool keeps_bytes() const { return !converter_; }

 private:
  const char* encoding_ = nullptr;
  Handle<void, iconv_close> converter_;
  std::string unconverted_;  // The bytes so far may end in the middle of a character.
  bool after_cr_ = false;
};

/// Returns valid UTF-8, with what `replace` makes of each character. WEOF leaves one out.
std::string with_characters(std::string_view words, const std::function<std::wint_t(wchar_t)>& replace);

/// Returns valid UTF-8, with `stand_in` for each control character.
std::string printable(std::string_view words, char stand_in = ' ');

}  // namespace scree::detail
