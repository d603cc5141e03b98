#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>

namespace millrace::detail {

/// A histogram.
struct Durations {
  /// The buckets' upper limits, in seconds. One more bucket has the rest.
  static constexpr std::array bounds{0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1,
                                     0.25,  0.5,    1.0,   2.5,  5.0,   10.0, 30.0};

  std::array<std::uint64_t, bounds.size() + 1> buckets{};
  std::uint64_t count = 0;
  double seconds = 0;
  /// Since a reader last cleared it.
  double longest = 0;

  void add(std::chrono::duration<double> span) {
    ++buckets.at(static_cast<std::size_t>(std::ranges::lower_bound(bounds, span.count()) - bounds.begin()));
    ++count;
    seconds += span.count();
    longest = std::max(longest, span.count());
  }
};

}  // namespace millrace::detail
