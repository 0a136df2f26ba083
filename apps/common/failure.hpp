// Defines errors that end an app with one message, however many PEs it has.
#pragma once

#include <scree/runtime.hpp>

#include "host/base/text.hpp"

namespace app {

using scree::detail::text;

/// Program::main prints it on PE 0 only, so it must be thrown on every PE. Throw it inside together() unless
/// all PEs are sure to.
class Failure : public std::runtime_error {
 public:
  explicit Failure(const std::string& cause, int status = 1) : std::runtime_error(cause), status_(status) {}
  /// Returns the program's exit status.
  int status() const { return status_; }

 private:
  int status_;
};

/// This is a wrong call, or input that cannot be used.
class BadInput : public Failure {
 public:
  static constexpr int kStatus = 2;
  explicit BadInput(const std::string& cause) : Failure(cause, kStatus) {}
};

/// Collective. Runs `work`, which makes no collective call. If it fails or runs out of memory on any PE,
/// every PE throws the Failure of the lowest such PE.
void together(scree::Runtime& rt, const std::function<void()>& work);

}  // namespace app
