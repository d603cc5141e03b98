#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "millrace/runtime/log/log.hpp"

namespace millrace::detail {

struct RecordPosition {
  TopicPartition partition;
  Offset offset = 0;
  /// Among the records that are packed into one message.
  std::uint32_t index = 0;

  bool operator==(const RecordPosition&) const = default;
};

struct TaskFailure {
  /// Empty if no operator is to blame.
  std::string operator_name{};
  std::optional<RecordPosition> record{};
  std::string what{};
  /// The log or another service could not be reached. The task is sound, so this is no reason to halt it.
  bool transient = false;
  /// A retry can't succeed before an operator acts, so the task halts at once.
  bool permanent = false;

  /// Such as "operator 'parse' failed on topic 'orders', partition 2, offset 17: no such currency".
  [[nodiscard]] std::string text() const;
};

/// A person's order to make a dead letter of the record on which a task failed.
struct LetterOrder {
  std::string topic;
  std::string operator_name;
  std::string cause;
};

}  // namespace millrace::detail
