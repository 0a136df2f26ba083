// A record is what a warp, a block or the CPU worker writes into a ring:
//
//   header | a column of addresses | a column for each word of the payload
//
// A ring is an array of 32-byte sectors. The header fills one and each column begins on one, so that a GPU's
// stores cross the bus whole. Records follow each other with no gap and wrap around the ring's end.
//
// A record is *sorted* if all of its messages are for one PE. Its addresses are then plain offsets, and its
// columns are those of a run (batch.hpp), which the proxy has only to copy. The addresses of any other record
// have the PE above the offset, in 4 bytes where that fits.
//
// A GPU publishes a record with no fence, so its stores arrive in any order. The proxy therefore keeps the
// free part of a ring filled with kBlank, and the header says how many 4-byte units of the finished record
// are still blank: its padding, and any data that happens to equal kBlank. The record has arrived when no
// more than these are left. A writer never issues a store that is all blank, since nobody would wait for it.
// The CPU worker stores the head last, with release, and marks the record `whole`, which needs no counting.
// In its rings only heads are blanked: the worker blanks the next one, and the proxy each one that it has
// read.
#pragma once

#include <scree/wire/batch.hpp>

namespace scree::detail {

inline constexpr u32 kSectorBytes = 32;
inline constexpr u32 kMinRingSectors = 128, kMaxRecordSectors = 1024;

struct alignas(kSectorBytes) Sector {
  u64 words[kSectorBytes / 8];
};

/// Neither half of a header's first two words can have this value: no payload has 247 bytes, and no `whole`
/// record has 2,785 messages.
inline constexpr u32 kBlank = 0xf5c3ee9f;
inline constexpr u64 kBlankWord = u64{kBlank} << 32 | kBlank;

SCREE_INLINE constexpr u32 sectors_for(u32 bytes) { return (bytes + kSectorBytes - 1) / kSectorBytes; }

/// Packs a PE and an offset into an 8-byte address, which suits any array.
SCREE_INLINE constexpr u64 address_of(u64 pe, u64 offset) { return pe << kOffsetBits | offset; }
SCREE_INLINE constexpr u32 pe_in(u64 address) { return static_cast<u32>(address >> kOffsetBits); }
SCREE_INLINE constexpr u64 offset_in(u64 address) { return address & (kMaxLocalElements - 1); }

/// This is the second word of a header. It says how to read the addresses.
///
///   bit   59..56    53..48     47..32   20..0
///         width   offset_bits  blanks    pe
class Addressing {
 public:
  SCREE_INLINE constexpr explicit Addressing(u64 bits) : bits_(bits) {}

  /// Returns the addressing of a sorted record of this kind.
  SCREE_INLINE static constexpr Addressing to_one(Head kind, u32 pe) {
    return Addressing(u64{RunShape(kind).offset_width()} << 56 | pe);
  }
  /// Returns the addressing in which the PE lies above `offset_bits` bits; see Distribution::offset_bits.
  SCREE_INLINE static constexpr Addressing to_many(u32 offset_bits) {
    return Addressing(u64{offset_bits < 32 ? 4U : 8U} << 56 | u64{offset_bits} << 48 | kMaxPes);
  }

  SCREE_INLINE constexpr u64 bits() const { return bits_; }
  SCREE_INLINE constexpr bool sorted() const { return pe() != kMaxPes; }
  SCREE_INLINE constexpr u32 pe() const { return static_cast<u32>(bits_); }
  SCREE_INLINE constexpr u32 blanks() const { return bits_ >> 32 & 0xffff; }
  SCREE_INLINE constexpr u32 offset_bits() const { return bits_ >> 48 & 63; }
  /// Returns the bytes of an address: 0, 4 or 8.
  SCREE_INLINE constexpr u32 width() const { return bits_ >> 56; }

  SCREE_INLINE constexpr Addressing with_blanks(u32 blanks) const {
    return Addressing(bits_ | u64{blanks} << 32);
  }

 private:
  u64 bits_;
};

/// A header has these words. The last holds the address of a lone message, which saves its record a column.
enum HeaderWord : u32 { kHeadWord, kAddressingWord, kUniformPayloadWord, kLoneAddressWord };

/// Says where the parts of a record lie, in bytes from its start.
class RecordShape {
 public:
  SCREE_INLINE constexpr RecordShape(Head head, Addressing addressing)
      : head_(head), address_width_(addressing.width()) {}

  SCREE_INLINE constexpr u32 payload_width() const { return RunShape(head_).payload_width(); }
  SCREE_INLINE constexpr u32 columns() const { return RunShape(head_).columns(); }
  SCREE_INLINE constexpr u32 message_bytes() const { return address_width_ + columns() * payload_width(); }

  SCREE_INLINE constexpr u32 addresses() const { return lone() ? 8 * kLoneAddressWord : kSectorBytes; }
  SCREE_INLINE constexpr u32 column_bytes() const { return lone() ? 8 : padded(payload_width()); }
  SCREE_INLINE constexpr u32 column(u32 word) const {
    return kSectorBytes + (lone() ? 0 : padded(address_width_)) + word * column_bytes();
  }
  SCREE_INLINE constexpr u32 sectors() const { return sectors_for(column(columns())); }

  /// Returns the most messages that fit into so many sectors. It is a multiple of 8, which needs no padding.
  SCREE_INLINE constexpr u32 capacity(u32 sectors) const {
    return message_bytes() == 0
               ? Head::kMaxCount & ~7U
               : lesser((sectors - 1) * kSectorBytes / message_bytes(), Head::kMaxCount) & ~7U;
  }

 private:
  SCREE_INLINE constexpr bool lone() const { return head_.count() == 1; }
  SCREE_INLINE constexpr u32 padded(u32 width) const {
    return kSectorBytes * sectors_for(width * head_.count());
  }

  Head head_;
  u32 address_width_;
};

}  // namespace scree::detail
