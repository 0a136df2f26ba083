// Leaves the job. The arrays' memory stays, for as long as the program holds any.
#pragma once

#include "runtime/session.hpp"

namespace scree::detail {

/// If `unwinding`, an exception is on its way out, so the other PEs cannot be waited for.
void leave(Session& session, bool unwinding) noexcept;

}  // namespace scree::detail
