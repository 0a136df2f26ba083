#pragma once

#include "host/base/types.hpp"

namespace scree::detail {

/// Of a batch, whose length is a multiple of 8, less the first word, where it is stored. It guards against
/// faults, not against attacks.
u64 checksum_of(ByteView batch);

}  // namespace scree::detail
