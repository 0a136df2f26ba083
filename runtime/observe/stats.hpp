// Adds up what the rails and the executor have counted.
#pragma once

#include <scree/stats.hpp>

#include "runtime/backend/executor.hpp"

namespace scree::detail {

Stats collect_stats(const Engine& engine, Executor& executor);

}  // namespace scree::detail
