// Writes records as a GPU does: with no fence, in the layout of wire/record.hpp. It compiles for the host
// too, so that tests and benchmarks can feed a proxy with the same records.
#pragma once

#include <scree/detail/simt.hpp>
#include <scree/wire/record.hpp>

namespace scree::detail {

SCREE_INLINE u32 blanks_in(u64 word) {
  return (static_cast<u32>(word) == kBlank ? 1 : 0) + (word >> 32 == kBlank ? 1 : 0);
}

/// Stores a record, which may wrap around the ring's end. Each store returns its count of blank 4-byte units.
struct RingSpace {
  Sector* ring;
  u32 ring_sectors;
  u32 position;

  template <class Entry>
  SCREE_INLINE u32 store(u32 byte, Entry entry) const {
    const u32 blanks = blanks_in(entry);
    if (blanks != sizeof entry / 4) store_system(reinterpret_cast<Entry*>(at(byte)), entry);
    return blanks;
  }

  /// Stores entry `j` of a column whose entries have `width` bytes: 0, 4 or 8.
  SCREE_INLINE u32 store(u32 column, u32 width, u32 j, u64 entry) const {
    if (width == 0) return 0;
    return width == 4 ? store(column + 4 * j, static_cast<u32>(entry)) : store(column + 8 * j, entry);
  }

  /// The two words of a pair may arrive apart, so a pair with any blank unit is stored word by word.
  SCREE_INLINE u32 store(u32 byte, WordPair pair) const {
    if ((blanks_in(pair.low) | blanks_in(pair.high)) != 0) [[unlikely]] {
      return store(byte, pair.low) + store(byte + 8, pair.high);
    }
    store_system(reinterpret_cast<WordPair*>(at(byte)), pair);
    return 0;
  }

  SCREE_INLINE u8* at(u32 byte) const {
    return reinterpret_cast<u8*>(ring + ((position + byte / kSectorBytes) & (ring_sectors - 1))) +
           byte % kSectorBytes;
  }
};

/// Writes a header in one instruction, if the team has two lanes. `blanks` counts the blank units after the
/// header, and `rest` has the uniform payload and the lone address.
SCREE_INLINE void write_header(Team team, RingSpace space, Head head, Addressing addressing, u32 blanks,
                               WordPair rest) {
  const WordPair first{head.bits(),
                       addressing.with_blanks(blanks + blanks_in(rest.low) + blanks_in(rest.high)).bits()};
  SCREE_ROLLED
  for (u32 half = team.rank(); half < 2; half += team.size())
    space.store(16 * half, half == 0 ? first : rest);
}

/// Writes a record from `messages`, which has address(j) and word(j, k). Each member asks it for the j that
/// equal its rank modulo the team's size, and also for j = 0 if the record is uniform or has one message.
template <class Messages>
SCREE_INLINE void write_record(Team team, RingSpace space, Head head, Addressing addressing,
                               const Messages& messages) {
  const RecordShape shape(head, addressing);
  const u32 count = head.count();
  const bool lone = count == 1;
  u32 blanks = 0;
  SCREE_ROLLED
  for (u32 j = team.rank(); j < count; j += team.size()) {
    if (!lone) blanks += space.store(shape.addresses(), addressing.width(), j, messages.address(j));
    SCREE_ROLLED
    for (u32 k = 0; k < shape.columns(); ++k)
      blanks += space.store(shape.column(k), shape.payload_width(), j, messages.word(j, k));
  }
  const u32 body_bytes = count * shape.message_bytes() - (lone ? addressing.width() : 0);
  const u32 padding = ((shape.sectors() - 1) * kSectorBytes - body_bytes) / 4;
  write_header(team, space, head, addressing, padding + team.sum_of_few(blanks),
               {head.has(Head::kUniform) ? messages.word(0, 0) : 0, lone ? messages.address(0) : 0});
}

}  // namespace scree::detail
