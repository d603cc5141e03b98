#pragma once

#include <chrono>

#include "millrace/proto/record.hpp"

namespace millrace::detail {

/// The system's time. An actor asks its scheduler instead, whose clock a test can set.
inline Timestamp system_time() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds{1};
}

}  // namespace millrace::detail
