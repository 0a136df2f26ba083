// Records: what a warp, or the CPU worker, writes into a ring.
//
//   head | count addresses | count payload words, for each word of the payload | [count top-bit words]
//
// Records follow each other with no padding and wrap around the ring's end. Bit 63 of every word is the lap
// bit, which flips with each turn of the ring, so the proxy sees word by word what has arrived and a warp
// needs no system fence. The payload's own top bits travel elsewhere: a single one in bit 62 of the address,
// several in a last column. A `whole` record had its head stored last, with release, and need not be checked.
#pragma once

#include <scree/wire/head.hpp>

namespace scree::detail {

inline constexpr u64 kLapBit = u64{1} << 63;
inline constexpr u32 kMinRingWords = 512;
inline constexpr u32 kMaxRecordWords = 2048;

/// The lap bit at `position`, for a ring whose size is a power of two.
SCREE_INLINE constexpr u64 lap_at(u64 position, u32 ring_size) {
  return (position & ring_size) != 0 ? 0 : kLapBit;
}

SCREE_INLINE constexpr u64 address_of(u64 pe, u64 offset) { return pe << kOffsetBits | offset; }
SCREE_INLINE constexpr u32 pe_in(u64 address) { return address >> kOffsetBits & (kMaxPes - 1); }
SCREE_INLINE constexpr u64 offset_in(u64 address) { return address & (kMaxLocalElements - 1); }

SCREE_INLINE constexpr u32 columns_for(u32 payload_words) {
  return payload_words + (payload_words > 1 ? 2 : 1);
}

SCREE_INLINE constexpr u32 record_words(Head head) {
  return 1 + (head.has(Head::kUniform) ? head.count() + 1 : head.count() * columns_for(head.payload_words()));
}

/// The most messages in a record that takes at most half of a ring.
SCREE_INLINE constexpr u32 record_capacity(u32 payload_words, u32 ring_words) {
  return (ring_words / 2 - 1) / columns_for(payload_words);
}

/// A record in consecutive words, as the proxy reads it.
class Record {
 public:
  explicit Record(const u64* words) : words_(words) {}

  const u64* words() const { return words_; }
  Head head() const { return Head(words_[0] & ~kLapBit); }
  const u64* addresses() const { return words_ + 1; }
  const u64* payloads() const { return addresses() + head().count(); }

  /// Joins a one-word payload with the top bit that its address carries.
  static u64 restore(u64 address, u64 payload) { return (payload & ~kLapBit) | (address << 1 & kLapBit); }
  /// Joins word `k` of a longer payload with its top bit from the last column.
  static u64 restore_from_column(u64 top_bits, std::size_t k, u64 word) {
    return (word & ~kLapBit) | top_bits >> k << 63;
  }

  /// The payload that all messages of a uniform record have.
  u64 uniform_payload() const { return restore(addresses()[0], payloads()[0]); }

 private:
  const u64* words_;
};

}  // namespace scree::detail
