#pragma once

#include <scree/detail/link.hpp>

namespace scree::detail {

/// Applies any chunk that is not for a handler, the common kinds through loops of their own.
void apply_builtin(const Chunk& chunk, const Link& link);

}  // namespace scree::detail
