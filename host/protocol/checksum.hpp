#pragma once

#include "host/base/types.hpp"

namespace scree::detail {

/// Returns the checksum of a batch, whose length is a multiple of 8. It skips the first word, where the
/// checksum is stored. It guards against faults, not against attacks.
u64 checksum_of(ByteView batch);

}  // namespace scree::detail
