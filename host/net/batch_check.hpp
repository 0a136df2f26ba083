// Checks a batch before the GPU sees it. Each function throws Error with the reason for a refusal.
#pragma once

#include "host/protocol/routes.hpp"
#include "host/state/array_table.hpp"
#include "host/state/epoch_gate.hpp"

namespace scree::detail {

/// Checks, on arrival, all that does not depend on the epoch.
BatchHeader check_header(ByteView batch, const Routes& routes);

/// Checks, once the batch's epoch is open, that each run lies within the batch, fits its array or handler,
/// and stays within this PE's elements. `batch` is aligned to 8 bytes.
void check_runs(ByteView batch, const EpochGate& epochs, const ArrayTable& arrays, u32 n_pes);

/// Checks that each segment of a first-hop batch lies within it and is addressed to the forwarder's targets.
/// The rest is checked after the last hop.
void check_segments(ByteView batch, const Routes& routes);

}  // namespace scree::detail
