#pragma once

#include <stdexcept>

namespace millrace {

/// The base of every exception that Millrace throws. `what()` names the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Bytes that are not in the expected format, or are in a newer version of it.
class FormatError : public Error {
 public:
  using Error::Error;
};

/// Something other than the record in hand is at fault, so it never becomes a dead letter.
class EnvironmentError : public Error {
 public:
  using Error::Error;
};

/// A topology, a setting or a topic that can't work as it is. Trying again does not help.
class SetupError : public EnvironmentError {
 public:
  using EnvironmentError::EnvironmentError;
};

/// A service that is needed, such as a schema registry, gives no answer for now. The record in hand is not to
/// blame: its task rests and tries again, for as long as it takes.
class Unavailable : public EnvironmentError {
 public:
  using EnvironmentError::EnvironmentError;
};

namespace detail {

/// Whether this thread is inside a handler of Unavailable.
bool is_handling_unavailable();

}  // namespace detail
}  // namespace millrace
