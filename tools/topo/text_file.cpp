#include "tools/topo/text_file.hpp"

#include <algorithm>

#include "runtime/system/descriptor.hpp"

namespace scree::detail::topo {

TextFile TextFile::read(const std::string& path) {
  const std::string name = path == "-" ? "standard input" : path;
  const Descriptor file = open_input(path);
  const std::optional<std::string> bytes = file ? file.read(kMaxBytes + 1) : std::nullopt;
  if (!bytes) throw InputError(text(name, ": ", system_cause()));
  if (bytes->size() > kMaxBytes)
    throw InputError(text(name, ": the file is larger than the limit of ", size_text(kMaxBytes)));
  return {name, *bytes};
}

TextFile::TextFile(std::string name, std::string_view bytes) : name_(std::move(name)) {
  Decoder decoder(bytes);
  if (const std::string flaw = decoder.append(bytes, content_); !flaw.empty())
    fail(content().substr(content_.size()), flaw);
  // Web pages and word processors add these to what is copied from them.
  content_ = with_characters(content_, [](wchar_t c) -> std::wint_t {
    if (c == L'\ufeff' || c == L'\u200b' || c == '\x1a') return WEOF;
    return c == L'\u00a0' || c == L'\u202f' || (c >= L'\u2000' && c <= L'\u200a') ? ' ' : c;
  });
  if (const std::size_t at = content_.find('\0'); at != std::string::npos)
    fail(content().substr(at), "a NUL byte: this is not a text file");
  if (trimmed(content_).empty()) fail(content(), "the file is empty");
}

std::vector<std::string_view> TextFile::lines() const {
  std::vector<std::string_view> lines;
  for (std::string_view rest = trimmed(content_); !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    lines.push_back(trimmed(line));
    rest = trimmed(rest.substr(line.size()));
  }
  return lines;
}

std::size_t TextFile::line_of(std::string_view where) const {
  return 1 + std::count(content_.data(), where.data(), '\n');
}

}  // namespace scree::detail::topo
