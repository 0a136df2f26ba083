// Defines errors that end an app with one message, however many PEs it has. Program::main prints them on PE 0
// only, so each must be thrown on every PE.
#pragma once

#include <scree/runtime.hpp>

#include "host/base/text.hpp"

namespace app {

using scree::detail::text;

/// This is a wrong call, or input that cannot be used. Throw it inside Runtime::collectively(), unless all
/// PEs are sure to.
using BadInput = scree::SharedInputError;

/// This is a wrong result, or one that cannot be written.
class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace app
