#include "runtime/failure/failures.hpp"

#include "host/base/text.hpp"
#include "runtime/failure/exit_status.hpp"

namespace scree::detail {

Failures::Failures(FailureLatch& latch, Engine& engine, Rendezvous& rendezvous,
                   std::function<bool()> await_kernels)
    : pe_(rendezvous.pe),
      latch_(latch),
      engine_(engine),
      rendezvous_(rendezvous),
      await_kernels_(std::move(await_kernels)) {}

void Failures::throw_failure() {
  const Failure& failure = latch_.failure();
  if (!std::exchange(thrown_, true) && failure.announce) {
    note_failed_job();
    rendezvous_.report_failure(failure.lost.has_value());
  }
  // The others hear the cause first, because an exception that nobody catches ends this process at once.
  engine_.await_announcement();
  const std::string remark =
      await_kernels() ? "" : text("; a kernel is still running on the GPU of PE ", pe_);
  // On its way to a handler, the exception may meet a destructor of the program's that waits for that kernel.
  if (watchdog_) remark.empty() ? watchdog_->dismiss() : watchdog_->report(remark);
  throw Error(failure.message + remark);
}

void Failures::abort_job(const std::string& cause) {
  latch_.fail(cause);
  throw_failure();
}

void Failures::reject(const std::string& cause) {
  last_rejection_ = cause;
  throw InputError(error_text(pe_, cause));
}

void Failures::exception_left(const char* scope) {
  latch_.fail(text("an exception left ", scope,
                   last_rejection_.empty() ? "" : ", after this error: ", last_rejection_));
}

void Failures::require_own_process() const {
  if (!forked()) return;
  throw Error(text("scree: this process was forked from PE ", pe_,
                   " and is no part of its job; make a Runtime of its own"));
}

}  // namespace scree::detail
