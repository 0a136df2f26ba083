// Says how long-running code says what it is doing.
#pragma once

#include <functional>
#include <string>

namespace app {

using Progress = std::function<void(const std::string& stage)>;

inline void ignore_progress(const std::string& /*stage*/) {}

}  // namespace app
