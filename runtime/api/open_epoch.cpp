#include <scree/detail/open_epoch.hpp>

#include "host/base/text.hpp"
#include "runtime/session.hpp"

namespace scree::detail {

OpenEpoch::OpenEpoch(std::shared_ptr<Session> session, const HandlerCode& code,
                     std::optional<CUstream_st*> stream)
    : session_(std::move(session)), state_(session_->epochs->open(code, stream)) {}

OpenEpoch::~OpenEpoch() {
  if (session_ && session_->epochs->is_open(state_.epoch))
    session_->epochs->abandon(std::uncaught_exceptions() > 0);
}

Epochs& OpenEpoch::still_open(const char* call) const {
  if (!session_) throw Error(text("scree: ", call, " on an Epoch that has been moved from"));
  session_->failures->require_own_process();
  if (!session_->epochs->is_open(state_.epoch))
    session_->failures->abort_job(text(call, " was used after its epoch's finish()"));
  return *session_->epochs;
}

const ContextState& OpenEpoch::state(bool for_user) const {
  if (for_user) {
    still_open("context()").context_escapes();
    session_->executor->select_for_user();
  }
  return state_;
}

CUstream_st* OpenEpoch::stream() const {
  if (!session_) throw Error("scree: stream() on an Epoch that has been moved from");
  session_->executor->select_for_user();
  return session_->executor->stream();
}

void OpenEpoch::for_each(const LoopCode& loop) { still_open("for_each()").run(loop); }

void OpenEpoch::finish() { still_open("finish()").finish(); }

}  // namespace scree::detail
