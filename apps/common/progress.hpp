// Defines how long work reports its stage, and what it has doubts about.
#pragma once

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <functional>
#include <string>

namespace app {

using Progress = std::function<void(const std::string& stage)>;

inline void ignore_progress(const std::string& /*stage*/) {}

/// It is told of input that was read in the likelier of two ways. One PE calls it for each finding.
using Warn = std::function<void(const std::string& finding)>;

inline void warn_on_stderr(const std::string& finding) {
  std::fprintf(stderr, "%s%s: warning: %s\n", isatty(STDERR_FILENO) != 0 ? "\r\033[K" : "",
               program_invocation_short_name, finding.c_str());
}

}  // namespace app
