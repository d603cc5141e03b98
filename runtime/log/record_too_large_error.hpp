#pragma once

#include <exception>

#include "millrace/proto/errors.hpp"

namespace millrace::detail {

/// A record or batch exceeds its topic's size limit. A new writer reads the limit again, so the same write
/// succeeds once an operator has raised it.
class RecordTooLargeError : public SetupError {
 public:
  using SetupError::SetupError;
};

/// `error` must not be null.
inline bool is_record_too_large(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const RecordTooLargeError&) {
    return true;
  } catch (...) {
    return false;
  }
}

}  // namespace millrace::detail
