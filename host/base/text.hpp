// Builds the text of messages.
#pragma once

#include <sstream>

#include "host/base/types.hpp"

namespace scree::detail {

template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  (out << ... << parts);
  return out.str();
}

/// This may be called only within a catch block.
inline std::string current_exception_text() {
  try {
    throw;
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "it is not a std::exception";
  }
}

/// Returns such a text as "1.5 GiB".
inline std::string size_text(double bytes) {
  const char* const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < std::size(units); ++unit) bytes /= 1024;
  std::ostringstream out;
  out.precision(4);
  out << bytes << ' ' << units[unit];
  return out.str();
}

}  // namespace scree::detail
