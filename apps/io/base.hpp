// Defines a base of DNA.
#pragma once

#include <cstdint>

namespace io {

/// A, C, G and T are 0 to 3, so that a base's complement is 3 minus it.
using Base = std::uint8_t;
inline constexpr char kBaseLetters[] = "ACGT";
/// Stands between two sequences, and for N and the other codes of an unknown base.
inline constexpr Base kNoBase = 4;

}  // namespace io
