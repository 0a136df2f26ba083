// The types that all of the host code uses.
#pragma once

#include <chrono>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <scree/error.hpp>
#include <scree/wire/base.hpp>

namespace scree::detail {

using Clock = std::chrono::steady_clock;
using Bytes = std::vector<u8>;
using ByteView = std::span<const u8>;

/// Owns what a C library made.
template <class T, auto kFree>
using Handle = std::unique_ptr<T, std::integral_constant<decltype(kFree), kFree>>;

inline double seconds_in(Clock::duration time) { return std::chrono::duration<double>(time).count(); }

}  // namespace scree::detail
