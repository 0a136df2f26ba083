#pragma once

#include <stdexcept>

namespace scree {

/// Every failure of the runtime. The text names the cause and the PE where it arose.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A request that cannot be met as it was made: a bad setting, a backend that is not there, an array or
/// buffer that does not fit in memory, or a copy of the wrong length. A job that is running can go on after
/// one.
class InputError : public Error {
 public:
  using Error::Error;
};

}  // namespace scree
