#pragma once

#include <stdexcept>

namespace scree {

/// Every failure of the runtime throws this. The text names the cause and the PE where it arose.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Says that a request cannot be met as made: a bad setting, a backend that is not there, an array or buffer
/// that does not fit in memory, or a copy of the wrong length. A running job can go on after one.
class InputError : public Error {
 public:
  using Error::Error;
};

/// This InputError is thrown on every PE with the same text, so one PE can report it for all.
class SharedInputError : public InputError {
 public:
  using InputError::InputError;
};

}  // namespace scree
