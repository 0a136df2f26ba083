// Sizes a tile, which is the shared memory in which a loop's block sorts its messages (see gpu/tile.hpp).
#pragma once

#include <scree/wire/record.hpp>

namespace scree::detail {

/// A tile has a bin for each of a few kinds of message and each PE.
struct alignas(4) TileShape {
  static constexpr u32 kMostKinds = 4, kMostBins = 128;
  /// The bins take at most this much, which leaves room for four blocks on a multiprocessor of an H100.
  static constexpr u32 kMostSectors = 1024;
  /// The sectors before the bins hold their kinds and counts.
  static constexpr u32 kControlSectors = 36;

  u8 kinds = 0;  // This is 0 if there is no tile.
  u8 n_pes = 0;
  u16 bin_sectors = 0;

  /// With more PEs, fewer kinds get bins, so that records stay long. A full bin takes at most half of a ring.
  static constexpr TileShape suiting(u32 n_pes, u32 ring_sectors) {
    if (n_pes > kMostBins) return {};
    const u32 kinds = n_pes <= 4 ? kMostKinds : n_pes <= 16 ? 2 : 1;
    const u32 sectors = lesser(lesser(kMostSectors / (kinds * n_pes), 128U), ring_sectors / 2 - 1);
    return {static_cast<u8>(kinds), static_cast<u8>(n_pes), static_cast<u16>(sectors)};
  }

  SCREE_INLINE constexpr bool exists() const { return kinds != 0; }
  SCREE_INLINE constexpr u32 bins() const { return u32{kinds} * n_pes; }
  constexpr u32 bytes() const {
    return exists() ? kSectorBytes * (kControlSectors + bins() * bin_sectors) : 0;
  }

  /// Returns how many messages of this kind fill a bin.
  SCREE_INLINE constexpr u32 capacity(Head kind) const {
    return RecordShape(kind, Addressing::to_one(kind, 0)).capacity(1 + bin_sectors);
  }
};

}  // namespace scree::detail
