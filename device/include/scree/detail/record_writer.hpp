// Writes records in the layout of wire/record.hpp.
#pragma once

#include <scree/detail/simt.hpp>
#include <scree/wire/record.hpp>

namespace scree::detail {

/// Room for a record that may wrap around the ring's end.
struct RingSpace {
  u64* ring;
  u32 ring_words;
  u64 position;

  SCREE_INLINE u64* at(u32 word) const { return ring + ((position + word) & (ring_words - 1)); }
  SCREE_INLINE u64 lap(u32 word) const { return lap_at(position + word, ring_words); }
};

/// Room that does not wrap, which lets the CPU's loops vectorise.
struct StraightSpace {
  u64* start;
  u64 lap_bit;

  SCREE_INLINE u64* at(std::size_t word) const { return start + word; }
  SCREE_INLINE u64 lap(std::size_t /*word*/) const { return lap_bit; }
};

/// A GPU has 32-bit registers; a CPU's loops vectorise only if their indices cannot wrap.
#ifdef __CUDA_ARCH__
using Index = u32;
#else
using Index = std::size_t;
#endif

/// Writes all of a record but its head. `messages` has words(), address(j) and word(j, k); a member of the
/// team is asked only for the j that equal its rank, modulo the team's size.
template <class Space, class Messages>
SCREE_INLINE void write_record_body(Team team, Space space, Head head, const Messages& messages) {
  const Index count = head.count(), words = messages.words();
  const auto write = [&](Index word, u64 bits) {
    store_system(space.at(word), (bits & ~kLapBit) | space.lap(word));
  };

  if (words > 1) {
    SCREE_ROLLED
    for (Index j = team.rank(); j < count; j += team.size()) {
      write(1 + j, messages.address(j));
      u64 top_bits = 0;
      for (u32 k = 0; k < words; ++k) {
        const u64 word = messages.word(j, k);
        top_bits |= word >> 63 << k;
        write(1 + (1 + k) * count + j, word);
      }
      write(1 + (1 + words) * count + j, top_bits);
    }
  } else if (head.has(Head::kUniform)) {
    const u64 word = messages.word(team.rank(), 0), top_bit = word >> 63 << 62;
    SCREE_ROLLED
    for (Index j = team.rank(); j < count; j += team.size()) write(1 + j, messages.address(j) | top_bit);
    if (team.leads()) write(1 + count, word);
  } else {
    SCREE_ROLLED
    for (Index j = team.rank(); j < count; j += team.size()) {
      const u64 word = messages.word(j, 0);
      write(1 + j, messages.address(j) | word >> 63 << 62);
      write(1 + count + j, word);
    }
  }
}

}  // namespace scree::detail
