// Warps fill a ring of pinned memory in one of several patterns, and the host checks it afterwards. The
// patterns have the shapes of Scree's records, but their words mean nothing and no proxy reads them.
#pragma once

#include <algorithm>
#include <span>

#include "tools/bench/run.hpp"

namespace scree::bench::gpu {

/// Says how one warp writes one record.
struct StorePattern {
  enum class Kind {
    plain,    // Each lane makes ordinary 16-byte stores. All other kinds store at system scope.
    wide,     // Each lane makes 16-byte stores.
    narrow,   // Each lane makes one 4-byte store.
    columns,  // Two lanes store the header, then each stores an address, and then a value if there is room.
  };

  static constexpr u32 kHeader = 32, kLine = 128;

  static constexpr StorePattern aligned(Kind kind) {
    const u32 bytes = kind == Kind::narrow ? 32 * 4 : 32 * 16;
    return {kind, bytes, bytes, 0};
  }
  /// A warp's own record follows the one before it at once, so it is aligned to 32 bytes.
  static constexpr StorePattern per_warp(u32 value_bytes) {
    const u32 bytes = kHeader + 32 * (4 + value_bytes);
    return {Kind::columns, bytes, bytes, 32};
  }
  /// A presorted record begins on a line.
  static constexpr StorePattern presorted(u32 value_bytes) {
    constexpr u32 kMessages = 256;
    const u32 bytes = kHeader + kMessages * (4 + value_bytes);
    return {Kind::wide, bytes, (bytes + kLine - 1) / kLine * kLine, kMessages};
  }

  Kind kind;
  u32 bytes, stride;  // A record writes `bytes`, and the next one begins `stride` after its start.
  u32 messages;
};

/// Neighbouring records come from different warps, as in Scree's rings. A slot always has the same writer, so
/// its last content is known.
struct StoreRing {
  /// The ring has about a mebibyte, or one slot for each warp if that is more.
  StoreRing(StorePattern pattern, u32 warps)
      : pattern(pattern), warps(warps), slots_per_warp(std::max(1U, (1U << 20) / (warps * pattern.stride))) {}

  std::size_t words() const { return std::size_t{warps} * slots_per_warp * (pattern.stride / 4); }

  /// Returns where a warp's record number `round` begins, in 4-byte words.
  SCREE_INLINE u32 start(u32 warp, u32 round) const {
    return (round % slots_per_warp * warps + warp) * (pattern.stride / 4);
  }
  /// Returns the record's first word. Each later one is greater by 1.
  SCREE_INLINE u32 first_word(u32 warp, u32 round) const { return (round * warps + warp + 1) * 0x9e3779b9; }

  /// Counts the words that differ from a zeroed ring into which each warp wrote its number of `rounds`.
  u64 wrong_words(const u32* ring, std::span<const u32> rounds) const {
    u64 wrong = 0;
    for (u32 warp = 0; warp < warps; ++warp) {
      const u32 end = std::max(rounds[warp], slots_per_warp);
      for (u32 round = end - slots_per_warp; round < end; ++round) {
        const u32 *record = ring + start(warp, round), first = first_word(warp, round);
        const u32 written = round < rounds[warp] ? pattern.bytes / 4 : 0;
        for (u32 k = 0; k < pattern.stride / 4; ++k)
          wrong += record[k] != (k < written ? first + k : 0) ? 1 : 0;
      }
    }
    return wrong;
  }

  StorePattern pattern;
  u32 warps, slots_per_warp;
};

}  // namespace scree::bench::gpu
