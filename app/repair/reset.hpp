#pragma once

#include <optional>
#include <string>
#include <vector>

#include "millrace/app/settings.hpp"
#include "millrace/runtime/log/log.hpp"

namespace millrace::detail {

struct ResetOptions {
  enum class To : std::uint8_t {
    /// Positions are forgotten, so the reset policy chooses them at the next start.
    first_start,
    start,
    end,
    offset,
    time,
  };

  To to = To::first_start;
  /// The offset or the time.
  std::int64_t at = 0;
  /// Each is TOPIC or TOPIC/PARTITION. Empty means all inputs, but for tables whose rows are to be deleted.
  /// The others go to their start, or with `keep_state` stay where they are.
  std::vector<std::string> inputs{};
  bool keep_state = false;
  bool dry_run = false;
};

struct ResetReport {
  struct Move {
    TopicPartition input;
    /// Empty for no position.
    std::optional<Offset> from{};
    std::optional<Offset> to{};
  };

  struct Deletion {
    std::string topic;
    /// Such as "the store 'counts'".
    std::string holds;
  };

  /// For every input partition.
  std::vector<Move> moves{};
  std::vector<Deletion> deletions{};
  /// The consumer group gets a copy of the new positions.
  bool publishes_offsets = false;
  /// The topic whose letters so far will never be replayed, if it has any.
  std::string settled_letters{};
};

/// Returns what it changed, or in a dry run would change. Throws SetupError, having changed nothing, if
/// the options do not fit or, outside a dry run, a node runs. One that was cut short can be run again.
/// `settings` are completed.
ResetReport reset(const Settings& settings, const ResetOptions& options);

}  // namespace millrace::detail
