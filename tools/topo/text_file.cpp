#include "tools/topo/text_file.hpp"
#include "host/base/bytes.hpp"
#include "host/base/text.hpp"

#include <iconv.h>

#include <algorithm>
#include <cstdio>
#include <memory>

namespace scree::detail::topo {
namespace {

/// Leaves out what is not valid in the encoding `from`.
template <class To, class From>
std::basic_string<To> recode(std::basic_string_view<From> input, const char* from, const char* to) {
  iconv_t converter = iconv_open(to, from);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) throw Error(text("the C library cannot read ", from));
  const std::unique_ptr<void, int (*)(iconv_t)> owner(converter, iconv_close);
  std::basic_string<To> output(input.size() * sizeof(From), 0);
  char *in = reinterpret_cast<char*>(const_cast<From*>(input.data())),
       *out = reinterpret_cast<char*>(output.data());
  std::size_t in_left = input.size() * sizeof(From), out_left = output.size() * sizeof(To);
  while (in_left > 0 && iconv(converter, &in, &in_left, &out, &out_left) == static_cast<std::size_t>(-1))
    in += sizeof(From), in_left -= sizeof(From);
  output.resize(output.size() - out_left / sizeof(To));
  return output;
}

std::wstring decode(std::string_view bytes, const char* encoding = "UTF-8") {
  return recode<wchar_t>(bytes, encoding, "WCHAR_T");
}

std::string encode(std::wstring_view characters) { return recode<char>(characters, "WCHAR_T", "UTF-8"); }

}  // namespace

TextFile TextFile::read(const std::string& path) {
  const std::string name = path == "-" ? "standard input" : path;
  const auto close = [](FILE* file) { return file == stdin ? 0 : std::fclose(file); };
  const std::unique_ptr<FILE, decltype(close)> file(path == "-" ? stdin : std::fopen(path.c_str(), "rb"));
  std::string bytes;
  char block[1 << 16];
  while (file && bytes.size() <= kMaxBytes && !std::feof(file.get()) && !std::ferror(file.get()))
    bytes.append(block, std::fread(block, 1, sizeof block, file.get()));
  if (!file || std::ferror(file.get())) throw InputError(text(name, ": ", std::strerror(errno)));
  if (bytes.size() > kMaxBytes)
    throw InputError(text(name, ": the file is larger than the limit of ", size_text(kMaxBytes)));
  return {name, bytes};
}

TextFile::TextFile(std::string name, std::string_view bytes) : name_(std::move(name)) {
  // Windows PowerShell redirects output as UTF-16, with a byte order mark.
  const bool is_utf16 = bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
  std::wstring clean;
  wchar_t previous = 0;
  for (const wchar_t c : decode(bytes, is_utf16 ? "UTF-16" : "UTF-8")) {
    const bool after_return = std::exchange(previous, c) == '\r';
    const bool invisible = c == L'\ufeff' || c == L'\u200b' || c == '\x1a';
    const bool wide_space = c == L'\u00a0' || c == L'\u202f' || (c >= L'\u2000' && c <= L'\u200a');
    if (invisible || (c == '\n' && after_return)) continue;
    clean += c == '\r' ? L'\n' : wide_space ? L' ' : c;
  }
  content_ = encode(clean);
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

std::string_view trimmed(std::string_view words) {
  constexpr std::string_view kSpace = " \t\n\f";
  words.remove_prefix(std::min(words.size(), words.find_first_not_of(kSpace)));
  return words.substr(0, words.find_last_not_of(kSpace) + 1);
}

std::string lower_case(std::string_view words) {
  std::string lower(words);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<u8>(c)));
  return lower;
}

std::string printable(std::string_view words) {
  std::wstring all = decode(words);
  const auto control = [](wchar_t c) {
    return c < ' ' || (c >= 0x7f && c < 0xa0) || (c | 1) == 0xffff || c > 0x10ffff;
  };
  std::replace_if(all.begin(), all.end(), control, L' ');
  return encode(all);
}

std::string excerpt(std::string_view words) {
  constexpr std::size_t kLongest = 40;
  return text('"', printable(words.substr(0, kLongest)), words.size() > kLongest ? "...\"" : "\"");
}

}  // namespace scree::detail::topo
