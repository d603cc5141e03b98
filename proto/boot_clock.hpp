#pragma once

#include <chrono>
#include <ctime>

namespace millrace::detail {

/// Returns a monotonic time that, unlike `std::chrono::steady_clock`, advances while the machine is
/// suspended. Leases use it, because they expire for other machines during a suspension.
inline std::chrono::nanoseconds get_time_since_boot() {
  timespec time{};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
}

}  // namespace millrace::detail
