// Lets the project's own tests and tools behind a Runtime.
#pragma once

#include <scree/runtime.hpp>

#include "runtime/startup.hpp"

namespace scree::detail {

struct Access {
  static Runtime start(const Config& config, const Hooks& hooks) { return Runtime(join(&config, hooks)); }
  static const Session& session_of(const Runtime& rt) { return *rt.session_; }
};

}  // namespace scree::detail
