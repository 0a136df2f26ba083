#include <scree/runtime.hpp>

#include "runtime/core.hpp"
#include "runtime/system/process_limits.hpp"

namespace scree {

Runtime::Runtime() : core_(std::make_shared<detail::Core>(nullptr, detail::Hooks{})) {}
Runtime::Runtime(const Config& config) : Runtime(config, detail::Hooks{}) {}
Runtime::Runtime(const Config& config, const detail::Hooks& hooks)
    : core_(std::make_shared<detail::Core>(&config, hooks)) {}

Runtime::~Runtime() {
  if (core_) core_->leave(std::uncaught_exceptions() > exceptions_at_start_);
}

int Runtime::pe() const { return static_cast<int>(core_->pe()); }
int Runtime::n_pes() const { return static_cast<int>(core_->n_pes()); }
Backend Runtime::backend() const { return core_->device().backend(); }
std::string Runtime::device_name() const { return core_->device().name(); }
std::string Runtime::transport_name() const { return core_->fabric().transport_name(); }
const Config& Runtime::config() const { return core_->config(); }
std::size_t Runtime::available_host_memory() { return detail::available_host_memory(); }
Stats Runtime::stats() const { return core_->stats(); }

detail::Storage Runtime::make_array(std::size_t n, std::size_t element_bytes, detail::Scalar scalar,
                                    Layout layout) {
  return {core_, core_->make_array(n, element_bytes, scalar, layout), element_bytes};
}

detail::Storage Runtime::make_buffer(std::size_t n, std::size_t element_bytes) {
  return {core_, core_->make_buffer(n, element_bytes), element_bytes};
}

void Runtime::refresh_topology() { core_->refresh_topology(std::nullopt); }
void Runtime::refresh_topology(const std::string& node_name) { core_->refresh_topology(node_name); }

}  // namespace scree
