// Turns a file's bytes into characters, and those into text that is safe to show.
#pragma once

#include "host/base/text.hpp"

namespace scree::detail {

struct Encoding {
  const char* name = "UTF-8";
  std::size_t unit_bytes = 1;
  std::string_view mark = {};

  /// Goes by the byte-order mark. A file without one is UTF-8.
  static Encoding of(std::string_view start);
};

/// Takes characters from the front of `bytes`. It stops at one that is invalid or incomplete, or else skips
/// it.
std::wstring decode(std::string_view& bytes, const Encoding& encoding, bool skips_invalid);
std::string to_utf8(std::wstring_view characters);

/// Returns valid UTF-8, with `stand_in` for each control character.
std::string printable(std::string_view words, char stand_in = ' ');

}  // namespace scree::detail
