// The part of Epoch that does not depend on the handlers' types.
#pragma once

#include <memory>
#include <optional>

#include <scree/detail/code.hpp>

namespace scree::detail {

class Epochs;
struct Session;

class OpenEpoch {
 public:
  OpenEpoch(std::shared_ptr<Session> session, const HandlerCode& code, std::optional<CUstream_st*> stream);
  OpenEpoch(OpenEpoch&&) noexcept = default;
  OpenEpoch& operator=(OpenEpoch&&) = delete;
  ~OpenEpoch();

  /// If `for_user`, the context leaves the runtime's hands, and may be kept past finish().
  const ContextState& state(bool for_user) const;
  CUstream_st* stream() const;
  void for_each(const LoopCode& loop);
  void finish();

 private:
  Epochs& still_open(const char* call) const;

  std::shared_ptr<Session> session_;
  ContextState state_;
};

}  // namespace scree::detail
