// Reads what most lines of a graph file are: two ids and perhaps a weight, in plain digits, with one
// separator between them and nothing else. It leaves any other line to the format's reader, which reads or
// refuses it.
#pragma once

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>

#include "io/dialect.hpp"
#include "io/edges.hpp"

namespace io {

/// No path of kMaxVertices such arcs overflows, and so looks like no path at all.
inline constexpr double kLongestArc = 1e298;

enum class Weight { absent, optional, required, ignored };

/// This is a shortcut for for_each_line_of().
struct PlainEdges {
  Edges& edges;
  std::uint64_t first_line;
  std::string_view lead;  // Each line starts with this.
  Dialect dialect;
  Weight weight;
  std::uint64_t least_id, greatest_id;

  [[gnu::always_inline]] std::size_t operator()(std::string_view text, std::uint64_t line) const {
    if (line < first_line || !text.starts_with(lead)) return 0;
    const char *at = text.data() + lead.size(), *const end = text.data() + text.size();
    const auto take_separator = [&] { return at != end && *at++ == dialect.separator; };
    const auto has_ended = [&] { return at == end || *at == '\n'; };

    Edge edge{0, 0, 1};
    if (!take_digits(text, at, edge.from) || !take_separator() || !take_digits(text, at, edge.to)) return 0;
    if (std::min(edge.from, edge.to) < least_id || std::max(edge.from, edge.to) > greatest_id) return 0;
    if (weight == (has_ended() ? Weight::required : Weight::absent)) return 0;
    if (weight == Weight::ignored && !has_ended()) {
      const std::string_view rest = text.substr(at - text.data(), kLongestRest);
      const std::size_t length = rest.find('\n');
      if (!take_separator() || length == rest.npos || rest.substr(0, length).find('"') != rest.npos) return 0;
      at += length - 1;
    } else if (!has_ended()) {
      const char* const start = at + 1;
      std::uint64_t whole = 0;
      if (!take_separator() || !take_digits(text, at, whole)) return 0;
      edge.weight = static_cast<double>(whole);
      if (!has_ended()) {
        const auto [stop, error] =
            std::from_chars(start, start + std::min(end - start, kLongestRest), edge.weight);
        at = stop;
        if (dialect.decimal_comma || error != std::errc{} || !has_ended() || edge.weight > kLongestArc)
          return 0;
      }
    }
    edges.push_back(edge);
    return at - text.data();
  }

 private:
  static constexpr std::ptrdiff_t kLongestRest = 256;

  /// Reads the digits at `at`, the first eight all at once. Returns false if there are none, or so many that
  /// the number may not fit.
  [[gnu::always_inline]] static bool take_digits(std::string_view text, const char*& at,
                                                 std::uint64_t& number) {
    static_assert(std::endian::native == std::endian::little);
    constexpr std::uint64_t kEachByte = 0x0101010101010101;
    const char *const start = at, *const end = text.data() + text.size();
    number = 0;
    if (text.size() >= 8 && at != end) {
      const char* const from = std::min(at, end - 8);
      std::uint64_t word = 0;
      std::memcpy(&word, from, 8);
      word = word >> 8 * (at - from) ^ '0' * kEachByte;
      // A digit is now below 10, and any other byte has its top bit set in one of these two.
      const int digits = std::countr_zero((word | (word + (128 - 10) * kEachByte)) & 128 * kEachByte) / 8;
      if (digits == 0) return false;
      word <<= 64 - 8 * digits;
      word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
      word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
      number = (word * 10000 + (word >> 32)) & 0xffffffff;
      at += digits;
      if (digits < 8) return true;
    }
    for (; at != end && is_digit(*at); ++at) number = 10 * number + (*at - '0');
    return at != start && at - start < 20;
  }
};

}  // namespace io
