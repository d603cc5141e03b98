#pragma once

#include <optional>
#include <string>

namespace millrace::detail {

/// Implemented by a Log whose clients have state that a process restart resets.
class StallDetector {
 public:
  virtual ~StallDetector() = default;

  /// Describes a client that cannot reach the log although a new client can. Empty if there is none, which
  /// includes an outage of the log. It may block for several seconds. Safe to call from any thread.
  virtual std::optional<std::string> find_stall() = 0;
};

}  // namespace millrace::detail
