#pragma once

#include "millrace/proto/errors.hpp"

namespace millrace::detail {

/// The bytes are sound, and this Millrace is too old for them. They are never discarded as damage, and never
/// become a dead letter.
class NewerFormat : public FormatError {
 public:
  using FormatError::FormatError;
};

}  // namespace millrace::detail
