#include "tools/common/decoding.hpp"

#include <iconv.h>

#include <algorithm>

namespace scree::detail {
namespace {

/// Passes over `skip` bytes where the input is invalid, or stops there if that is 0.
template <class To>
std::basic_string<To> recode(std::string_view& bytes, const char* from, const char* to, std::size_t skip) {
  iconv_t converter = iconv_open(to, from);
  if (reinterpret_cast<std::intptr_t>(converter) == -1)
    throw InputError(text("the C library cannot read ", from, "; save the file as UTF-8"));
  const Handle<void, iconv_close> owner(converter);
  std::basic_string<To> output(bytes.size(), 0);
  char *in = const_cast<char*>(bytes.data()), *out = reinterpret_cast<char*>(output.data());
  std::size_t unread = bytes.size(), room = output.size() * sizeof(To);
  while (iconv(converter, &in, &unread, &out, &room) == static_cast<std::size_t>(-1) && skip != 0 &&
         unread > skip)
    in += skip, unread -= skip;
  bytes.remove_prefix(bytes.size() - unread);
  output.resize(output.size() - room / sizeof(To));
  return output;
}

}  // namespace

Encoding Encoding::of(std::string_view start) {
  using namespace std::string_view_literals;
  for (const Encoding& encoding : {Encoding{"UTF-32LE", 4, "\xff\xfe\0\0"sv},
                                   {"UTF-32BE", 4, "\0\0\xfe\xff"sv},
                                   {"UTF-16LE", 2, "\xff\xfe"},
                                   {"UTF-16BE", 2, "\xfe\xff"},
                                   {"UTF-8", 1, "\xef\xbb\xbf"}}) {
    if (start.starts_with(encoding.mark)) return encoding;
  }
  return {};
}

std::wstring decode(std::string_view& bytes, const Encoding& encoding, bool skips_invalid) {
  return recode<wchar_t>(bytes, encoding.name, "WCHAR_T", skips_invalid ? encoding.unit_bytes : 0);
}

std::string to_utf8(std::wstring_view characters) {
  std::string_view bytes(reinterpret_cast<const char*>(characters.data()),
                         characters.size() * sizeof(wchar_t));
  return recode<char>(bytes, "WCHAR_T", "UTF-8", sizeof(wchar_t));
}

std::string printable(std::string_view words, char stand_in) {
  std::wstring all = decode(words, {}, true);
  const auto control = [](wchar_t c) {
    return c < ' ' || (c >= 0x7f && c < 0xa0) || (c | 1) == 0xffff || c > 0x10ffff;
  };
  std::replace_if(all.begin(), all.end(), control, stand_in);
  return to_utf8(all);
}

}  // namespace scree::detail
