#pragma once

#include "millrace/proto/errors.hpp"

namespace millrace {

/// A task kept failing, and runs no more. `what()` has its report.
class HaltedError : public Error {
 public:
  using Error::Error;
};

}  // namespace millrace
