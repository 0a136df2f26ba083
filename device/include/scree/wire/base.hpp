// Device code and the host share these types, macros and limits.
#pragma once

#include <cstddef>
#include <cstdint>

/// Marks a function or lambda that runs on either backend.
#ifdef __CUDACC__
#define SCREE_FN __host__ __device__
#else
#define SCREE_FN
#endif

#define SCREE_INLINE SCREE_FN inline __attribute__((always_inline))

namespace scree::detail {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i32 = std::int32_t;
using i64 = std::int64_t;

inline constexpr u32 kPeBits = 20;
inline constexpr u32 kOffsetBits = 40;
inline constexpr u32 kMaxPes = 1U << kPeBits;
inline constexpr u64 kMaxLocalElements = u64{1} << kOffsetBits;
inline constexpr u32 kMaxArrays = 4096;  // This many may be alive at once.
inline constexpr u32 kMaxHandlers = 64;
inline constexpr u32 kMaxHandlerBytes = 32 << 10;  // All handlers of an epoch share this much.
inline constexpr u32 kMaxRails = 16;
inline constexpr u32 kMaxValueBytes = 128;
inline constexpr u32 kMaxKeyBytes = 64;  // A map's values have the same limit.
inline constexpr u32 kMaxFailureText = 255;

/// Returns whether `counter` has got as far as `goal`, even if either has wrapped.
SCREE_INLINE constexpr bool reached(u64 counter, u64 goal) { return static_cast<i64>(counter - goal) >= 0; }

SCREE_INLINE constexpr u32 words_for(u32 bytes) { return (bytes + 7) / 8; }

template <class T>
SCREE_INLINE constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}

}  // namespace scree::detail
