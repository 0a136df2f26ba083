#pragma once

#include <span>

#include "tools/bench/run.hpp"

namespace scree::bench {

/// Does the least that a CPU can do to add 1 at each offset of a table of `words`.
inline void increment_at(u64* table, u64 words, std::span<const u32> offsets) {
  constexpr std::size_t kGroup = 8, kNear = 32, kFar = 256;
  const bool beyond_inner_caches = words > 1 << 18;
  const u32* at = offsets.data();
  std::size_t j = 0;
  for (; j + kNear + kGroup <= offsets.size(); j += kGroup) {
    if (beyond_inner_caches && j + kFar + kGroup <= offsets.size()) {
      for (std::size_t k = 0; k < kGroup; ++k) __builtin_prefetch(table + at[j + kFar + k], 1, 1);
    }
    for (std::size_t k = 0; k < kGroup; ++k) __builtin_prefetch(table + at[j + kNear + k], 1);
    u32 group[kGroup];  // They are loaded first, so that no load waits for a store's address.
    for (std::size_t k = 0; k < kGroup; ++k) group[k] = at[j + k];
    for (const u32 offset : group) ++table[offset];
  }
  for (; j < offsets.size(); ++j) ++table[offsets[j]];
}

}  // namespace scree::bench
