#include <scree/runtime.hpp>

#include "host/base/text.hpp"
#include "runtime/api/local_loops.hpp"
#include "runtime/observe/stats.hpp"
#include "runtime/shutdown.hpp"
#include "runtime/startup.hpp"
#include "runtime/system/process_limits.hpp"

namespace scree {

Runtime::Runtime() : session_(detail::join(nullptr, {})) {}
Runtime::Runtime(const Config& config) : session_(detail::join(&config, {})) {}

Runtime::~Runtime() {
  if (session_) detail::leave(*session_, std::uncaught_exceptions() > exceptions_at_start_);
}

int Runtime::pe() const { return static_cast<int>(session_->rendezvous->pe); }
int Runtime::n_pes() const { return static_cast<int>(session_->rendezvous->n_pes); }
Backend Runtime::backend() const { return *session_->config.backend; }
std::string Runtime::device_name() const { return session_->memory->device().name; }
std::string Runtime::transport_name() const { return session_->transport_name; }
const Config& Runtime::config() const { return session_->config; }
std::size_t Runtime::available_host_memory() { return detail::available_host_memory(); }
Stats Runtime::stats() const { return detail::collect_stats(*session_->engine, *session_->executor); }

detail::Storage Runtime::make_array(std::size_t n, std::size_t element_bytes, detail::Scalar scalar,
                                    Layout layout) {
  return {session_, session_->arrays->make_array(n, element_bytes, scalar, layout), element_bytes};
}

detail::Storage Runtime::make_uneven(std::size_t local_size, std::size_t element_bytes,
                                     detail::Scalar scalar) {
  return {session_, session_->arrays->make_uneven(local_size, element_bytes, scalar, std::nullopt),
          element_bytes};
}

detail::Storage Runtime::make_adopted(void* elements, std::size_t local_size, std::size_t element_bytes,
                                      std::size_t alignment, detail::Scalar scalar) {
  const detail::Arrays::Adopted adopted{elements, alignment};
  return {session_, session_->arrays->make_uneven(local_size, element_bytes, scalar, adopted), element_bytes};
}

detail::Storage Runtime::make_buffer(std::size_t n, std::size_t element_bytes) {
  return {session_, session_->arrays->make_buffer(n, element_bytes), element_bytes};
}

std::size_t Runtime::run_local(const detail::LocalCode& loop, void* partials) {
  return detail::run_local(*session_, loop, partials);
}

void Runtime::agree_on_outcome(const std::exception_ptr& thrown) {
  std::optional<std::string> cause;
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const std::bad_alloc&) {
    cause = detail::error_text(pe(), "it is out of memory");
  } catch (...) {
    cause = detail::current_exception_text();
  }
  session_->collectives->agree_verbatim({detail::Call::Kind::collectively}, cause);
}

void Runtime::refresh_topology() { session_->config.node = session_->collectives->regroup(std::nullopt); }
void Runtime::refresh_topology(const std::string& node_name) {
  session_->config.node = session_->collectives->regroup(node_name);
}

}  // namespace scree
