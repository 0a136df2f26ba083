// Runs the loops that send no messages: local_for(), reduce() and for_each_local().
#pragma once

#include "runtime/session.hpp"

namespace scree::detail {

/// Returns how many partial results the loop has written.
inline std::size_t run_local(Session& session, const LocalCode& loop, void* partials) {
  session.failures->require_own_process();
  const Tracer::Span span(session.tracer, "local loop");
  try {
    const std::size_t count = session.executor->run_local(loop, partials);
    session.state->latch.check_device();  // A result must not be used if a term has misused a ref.
    return count;
  } catch (const RefMisuse& misuse) {
    session.failures->abort_job(misuse.cause);
  }
}

}  // namespace scree::detail
