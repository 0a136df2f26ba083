// Defines a small text file, whichever system saved it, and errors that point into it.
#pragma once

#include "tools/common/decoding.hpp"

namespace scree::detail::topo {

class TextFile {
 public:
  static constexpr std::size_t kMaxBytes = 16 << 20;

  /// "-" is standard input. Throws InputError.
  static TextFile read(const std::string& path);
  TextFile(std::string name, std::string_view bytes);

  const std::string& name() const { return name_; }
  /// The content is UTF-8, with "\n" for every line end and plain spaces for non-breaking ones.
  std::string_view content() const { return content_; }
  /// Returns the lines that are not blank, without the spaces around them.
  std::vector<std::string_view> lines() const;

  /// Throws InputError for the line on which `where`, a part of content(), starts.
  template <class... Parts>
  [[noreturn]] void fail(std::string_view where, const Parts&... cause) const {
    throw InputError(text(name_, ':', line_of(where), ": ", cause...));
  }

 private:
  std::size_t line_of(std::string_view where) const;

  std::string name_, content_;
};

}  // namespace scree::detail::topo
