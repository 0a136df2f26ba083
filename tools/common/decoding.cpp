#include "tools/common/decoding.hpp"

#include <cstdint>
#include <utility>

namespace scree::detail {
namespace {

constexpr std::size_t kLongestCharacter = 4;

Handle<void, iconv_close> open_converter(const char* from, const char* to) {
  iconv_t converter = iconv_open(to, from);
  if (reinterpret_cast<std::intptr_t>(converter) == -1)
    throw InputError(text("the C library cannot read ", from, "; save the file as UTF-8"));
  return Handle<void, iconv_close>(converter);
}

/// Appends the characters at the front of `bytes`, and leaves those from the first invalid or incomplete one.
template <class Text>
void convert(iconv_t converter, std::string_view& bytes, Text& output) {
  for (std::size_t unread = bytes.size(), before = 0; unread != before;) {
    typename Text::value_type part[4096];
    char *in = const_cast<char*>(bytes.data()), *out = reinterpret_cast<char*>(part);
    std::size_t room = sizeof part;
    before = unread;
    iconv(converter, &in, &unread, &out, &room);
    output.append(part, (sizeof part - room) / sizeof *part);
    bytes.remove_prefix(before - unread);
  }
}

}  // namespace

void unify_line_ends(std::string& text, std::size_t from, bool after_cr) {
  if (!after_cr && text.find('\r', from) == std::string::npos) return;
  std::size_t kept = from;
  for (const char c : std::string_view(text).substr(from)) {
    if (c != '\n' || !after_cr) text[kept++] = c == '\r' ? '\n' : c;
    after_cr = c == '\r';
  }
  text.resize(kept);
}

Decoder::Decoder(std::string_view& start) {
  using namespace std::string_view_literals;
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) encoding_ = "UTF-16";
  if (start.starts_with("\xff\xfe\0\0"sv) || start.starts_with("\0\0\xfe\xff"sv)) encoding_ = "UTF-32";
  if (start.starts_with("\ufeff")) start.remove_prefix("\ufeff"sv.size());
  if (encoding_ != nullptr) converter_ = open_converter(encoding_, "UTF-8");
}

std::string Decoder::append(std::string_view bytes, std::string& text) {
  const std::size_t from = text.size();
  if (converter_) {
    std::string_view rest = unconverted_ += bytes;
    convert(converter_.get(), rest, text);
    unconverted_.erase(0, unconverted_.size() - rest.size());
    if (rest.size() >= kLongestCharacter) return detail::text("the ", encoding_, " text is damaged");
    if (bytes.empty() && !rest.empty())
      return detail::text("the ", encoding_, " text ends in the middle of a character");
  } else {
    text += bytes;
  }
  if (text.size() > from) unify_line_ends(text, from, std::exchange(after_cr_, text.back() == '\r'));
  return {};
}

std::string with_characters(std::string_view words, const std::function<std::wint_t(wchar_t)>& replace) {
  std::wstring characters, kept;
  for (const auto widen = open_converter("UTF-8", "WCHAR_T"); !words.empty();) {
    convert(widen.get(), words, characters);
    if (!words.empty()) words.remove_prefix(1);
  }
  for (const wchar_t c : characters) {
    if (const std::wint_t other = replace(c); other != WEOF) kept += static_cast<wchar_t>(other);
  }
  std::string_view bytes(reinterpret_cast<const char*>(kept.data()), kept.size() * sizeof(wchar_t));
  std::string result;
  convert(open_converter("WCHAR_T", "UTF-8").get(), bytes, result);
  return result;
}

std::string printable(std::string_view words, char stand_in) {
  return with_characters(words, [&](wchar_t c) {
    return c < ' ' || (c >= 0x7f && c < 0xa0) || (c | 1) == 0xffff || c > 0x10ffff ? stand_in : c;
  });
}

}  // namespace scree::detail
