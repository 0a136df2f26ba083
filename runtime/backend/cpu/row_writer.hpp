// Stores the rows that get_n has fetched. A program may not read them before quiet() or the epoch's end, and
// those of a large gather have left the cache by then. They bypass it, which saves reading the old lines.
#pragma once

#ifdef __x86_64__
#include <emmintrin.h>
#endif

#include <scree/detail/cpu/sender.hpp>

namespace scree::detail {

class RowWriter {
 public:
  /// Says whether write() would bypass the cache, which pays only for whole lines.
  bool bypasses(const void* to, std::size_t bytes) const {
    return written_ > kCachedBytes && (address_from(to) | bytes) % 64 == 0;
  }

  void write(void* to, const void* from, std::size_t bytes) {
    bypasses(to, bytes) ? stream(to, from, bytes) : copy_row(to, from, bytes);
    written_ += bytes;
  }

  /// Orders the rows before this thread's later stores. A release alone does not, for those that bypass.
  void fence() const {
#ifdef __x86_64__
    if (written_ > kCachedBytes) _mm_sfence();
#endif
  }

  /// Notes that the program may now read the rows.
  void hand_over() {
    fence();
    written_ = 0;
  }

 private:
  static constexpr u64 kCachedBytes = 8 << 20;

  static void stream(void* to, const void* from, std::size_t bytes) {
#ifdef __x86_64__
    for (std::size_t k = 0; k < bytes / sizeof(__m128i); ++k)
      _mm_stream_si128(static_cast<__m128i*>(to) + k, _mm_loadu_si128(static_cast<const __m128i*>(from) + k));
#else
    copy_row(to, from, bytes);
#endif
  }

  u64 written_ = 0;
};

}  // namespace scree::detail
