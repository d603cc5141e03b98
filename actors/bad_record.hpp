#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <string>
#include <string_view>

#include "millrace/proto/record_buffer.hpp"

namespace millrace {

/// A record that an operator could not read, process or write. Valid during the call that it is passed to.
struct BadRecord {
  std::string_view operator_name;
  std::string_view cause;
  /// What was thrown. Null if that is no std::exception.
  const std::exception* error = nullptr;
  /// Where its task read it, and its bytes there.
  std::string_view topic;
  std::int32_t partition = 0;
  Offset offset = 0;
  RecordView original;
};

enum class Verdict : std::uint8_t { halt, dead_letter };

/// It is called from several threads at once, and again for the same record after a restart. If it throws,
/// the task halts.
using BadRecordHandler = std::function<Verdict(const BadRecord&)>;

namespace detail {

/// What the replay of a dead letter could damage.
struct ReplayHazards {
  /// Other operators may have stored or written results of the record.
  bool may_duplicate = false;
  /// The record may replace a newer row of a table or a compacted topic.
  bool may_overwrite = false;
};

struct DeadLetters {
  /// Empty if there are to be none.
  std::string topic{};
  /// Empty if every bad record is to be one.
  BadRecordHandler handler{};
  // These are set when a task starts.
  std::string application{};
  std::function<ReplayHazards(std::string_view topic, std::string_view failed_operator)> find_hazards{};
};

/// False for an exception that no record is to blame for. Null stands for one that is no std::exception.
bool may_blame_record(const std::exception* error);

}  // namespace detail
}  // namespace millrace
