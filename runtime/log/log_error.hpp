#pragma once

#include "millrace/proto/errors.hpp"

namespace millrace {

/// The log could not be reached, or could not finish a call. Trying again may help.
/// What trying again can't cure, such as a missing topic or a refused login, is a SetupError.
class LogError : public Unavailable {
 public:
  using Unavailable::Unavailable;
};

/// The writer's id was taken by a later writer, or fenced.
class FencedError : public LogError {
 public:
  using LogError::LogError;
};

}  // namespace millrace
