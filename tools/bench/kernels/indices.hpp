// Draws the indices that a PE sends to. Any thread can draw any of them, and so can the host that verifies.
#pragma once

#include <scree/array_ref.hpp>

#include "tools/bench/run.hpp"
#include "tools/common/random.hpp"

namespace scree::bench {

using Table = ArrayRef<u64>;

SCREE_INLINE u64 scramble(u64 i) { return detail::draw(0, i); }

enum class Pattern {
  uniform,
  hot,     // All go to PE 0's part of a block layout.
  skewed,  // A uniform share is cubed, so half go to the first eighth of the table.
  nearby,  // They cover a stretch an eighth longer than the sender's own block.
};

class Indices {
 public:
  Indices(Pattern pattern, u64 table_size, int pe, int n_pes)
      : seed_(static_cast<u64>(pe) << 40), range_(table_size), skewed_(pattern == Pattern::skewed) {
    const u64 block = table_size / n_pes;
    if (pattern == Pattern::hot) range_ = block;
    if (pattern != Pattern::nearby) return;
    range_ = detail::lesser(block + block / 8, table_size);
    first_ = detail::lesser(block * pe, table_size - range_);
  }

  SCREE_INLINE u64 random(u64 i) const { return scramble(seed_ + i); }

  SCREE_INLINE u64 operator[](u64 i) const {
    using detail::multiply_high;
    const u64 share = random(i);
    return first_ +
           multiply_high(skewed_ ? multiply_high(multiply_high(share, share), share) : share, range_);
  }

 private:
  u64 seed_, first_ = 0, range_;
  bool skewed_;
};

/// Returns what word `k` of an element is set to, where a benchmark puts or reads values. It is never 0.
SCREE_INLINE u64 content(u64 index, u32 k = 0) { return (index + k + 1) * 0x9e3779b97f4a7c15 | 1; }

}  // namespace scree::bench
