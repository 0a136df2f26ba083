// The rows of put_n, add_n and get_n travel in *strips*. A strip is a header word and up to 1 KiB of
// consecutive elements, padded to whole words.
//
// A record or run of strips has one column, in which they follow each other whatever their lengths. Its head
// counts the words as if each were a message, so only those who cut it or apply it look at the strips. Such
// a record is always sorted, and is cut only between strips.
#pragma once

#include <scree/wire/head.hpp>

namespace scree::detail {

/// A strip of this length fits into half of the smallest ring, and into the smallest buffer.
inline constexpr u32 kMaxStripBytes = 1024;

///   bit   63..51     50..11    10..0
///        elements    offset    bytes      in a put_n or an add_n
///        \---- address ---/    bytes      in a result
class StripHeader {
 public:
  static constexpr u64 kAddressLimit = u64{1} << 53;

  StripHeader() = default;
  SCREE_INLINE constexpr explicit StripHeader(u64 bits) : bits_(bits) {}

  SCREE_INLINE static constexpr StripHeader to_elements(u64 offset, u32 elements, u32 bytes) {
    return to_address(u64{elements} << kOffsetBits | offset, bytes);
  }
  SCREE_INLINE static constexpr StripHeader to_address(u64 address, u32 bytes) {
    return StripHeader(address << 11 | bytes);
  }

  SCREE_INLINE constexpr u64 bits() const { return bits_; }
  SCREE_INLINE constexpr u32 bytes() const { return bits_ & 2047; }
  /// Returns the length of the whole strip, this header included.
  SCREE_INLINE constexpr u32 words() const { return 1 + words_for(bytes()); }
  SCREE_INLINE constexpr u64 address() const { return bits_ >> 11; }
  SCREE_INLINE constexpr u64 offset() const { return address() & (kMaxLocalElements - 1); }
  SCREE_INLINE constexpr u32 elements() const { return static_cast<u32>(address() >> kOffsetBits); }

 private:
  u64 bits_ = 0;
};

SCREE_INLINE constexpr Head strip_kind(Opcode op, Scalar scalar = Scalar::bytes, u32 array = 0) {
  return {op, scalar, 8, array};
}

}  // namespace scree::detail
