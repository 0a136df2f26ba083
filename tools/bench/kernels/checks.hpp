// These checks run on the host. Each check returns a count of errors.
#pragma once

#include <functional>

#include <scree/runtime.hpp>

#include "tools/bench/kernels/indices.hpp"

namespace scree::bench {

enum class Update {
  increment,  // It adds 1.
  add,        // It adds Indices::random.
  bit_xor,    // Its operand is Indices::random too.
};

/// Collective. Compares a digest of the table with one of each PE's first `count` updates. Both are linear
/// and weigh each index at random, so one lost, doubled or misplaced update shows, and no PE replays
/// another's.
u64 check_updates(Runtime& rt, const Array<u64>& table, const Indices& indices, u64 count, Update update);

/// Checks stores of content(): `holds(j)` tells whether local element j has it, and `is_zero(j)` whether it
/// is untouched. Each element must be one or the other, and those that each PE's last messages name must hold
/// it.
u64 check_stores(const Runtime& rt, const detail::ArrayView& table, Pattern pattern, u64 count,
                 const std::function<bool(u64 j)>& holds, const std::function<bool(u64 j)>& is_zero);

/// Checks values that were read from a table of content().
u64 check_reads(std::span<const u64> values, const Indices& indices);

}  // namespace scree::bench
