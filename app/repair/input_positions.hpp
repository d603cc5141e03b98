#pragma once

#include "millrace/app/repair/ranges.hpp"
#include "millrace/proto/control.pb.h"
#include "millrace/proto/positions.pb.h"

namespace millrace::detail {

/// One partition that a task reads, as the log alone tells of it.
struct InputPosition {
  std::string task;
  TopicInfo topic;
  /// To the stable end.
  Range range;
  bool is_table = false;
  bool is_repartition = false;
  /// Empty if the application has never read this topic, or it has been made again since.
  std::optional<stored::Position> position{};

  [[nodiscard]] std::optional<Offset> offset() const;
  [[nodiscard]] std::int64_t lag() const;
};

/// For each input of the manifest that exists. It does not wait for open transactions.
std::vector<InputPosition> read_input_positions(Log& log, const std::string& application,
                                                const wire::Manifest& manifest);

/// That of a task which has yet to see a record.
stored::Position position_at(const TopicInfo& topic, Offset offset);

}  // namespace millrace::detail
