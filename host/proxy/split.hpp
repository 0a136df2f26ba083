// Sorts messages between two destinations, four at a time. With so few, the plain loop spends its time
// waiting for a cursor that it has just stored.
#pragma once

#include <scree/wire/base.hpp>

namespace scree::detail {

/// Where one destination's next 4-byte offset and 8-byte payload go.
struct SplitTarget {
  u32* offsets;
  u64* payloads;
};

/// Splits `count` messages of a record, a multiple of four, between PE 0 and PE 1, and returns how many went
/// to PE 1. `payloads` is null for uniform runs. Each target needs room for `count`, and all of it may be
/// written. Only if has_avx2().
u32 split_in_two(const u64* addresses, const u64* payloads, u32 count, SplitTarget to0, SplitTarget to1);

}  // namespace scree::detail
