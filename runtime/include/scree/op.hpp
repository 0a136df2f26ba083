#pragma once

#include <limits>
#include <type_traits>

#include <scree/wire/base.hpp>

namespace scree {

/// Says how a reduction combines numbers. Integer sums wrap, and only integers have bit operations.
enum class Op { sum, min, max, bit_and, bit_or, bit_xor };

namespace detail {

template <class T>
SCREE_INLINE T reduced(Op op, T lower, T upper) {
  if (op == Op::min || op == Op::max) return (op == Op::min ? upper < lower : lower < upper) ? upper : lower;
  if constexpr (std::is_integral_v<T>) {
    if (op != Op::sum)
      return static_cast<T>(op == Op::bit_and  ? lower & upper
                            : op == Op::bit_or ? lower | upper
                                               : lower ^ upper);
    using Wrapping = std::make_unsigned_t<std::common_type_t<T, u64>>;
    return static_cast<T>(static_cast<Wrapping>(lower) + static_cast<Wrapping>(upper));
  } else {
    return lower + upper;
  }
}

/// Returns the result of a reduction of no numbers.
template <class T>
constexpr T identity_of(Op op) {
  using Limits = std::numeric_limits<T>;
  if (op != Op::min && op != Op::max) return static_cast<T>(op == Op::bit_and ? -1 : 0);
  if constexpr (Limits::has_infinity) return op == Op::min ? Limits::infinity() : -Limits::infinity();
  return op == Op::min ? Limits::max() : Limits::lowest();
}

}  // namespace detail
}  // namespace scree
