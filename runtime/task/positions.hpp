#pragma once

#include <map>
#include <string>

#include "millrace/proto/positions.pb.h"
#include "millrace/runtime/log/log.hpp"
#include "millrace/runtime/task/position_snapshot.hpp"

namespace millrace::detail {

TopicSpec positions_topic_of(const std::string& application);

/// Adds a record of the positions topic.
void append_position(RecordBuffer& records, const TopicPartition& input, stored::Position position,
                     Timestamp now);

LogPosition to_log_position(const stored::LogCursor& cursor);
void set_log_position(stored::LogCursor& cursor, LogPosition position);

/// The content of an application's positions topic.
class PositionBook {
 public:
  PositionBook(Log& log, std::string topic) : log_(log), partition_{std::move(topic), 0} {}

  /// Reads what has been committed since the last call. It blocks while a transaction before that end is
  /// open.
  void catch_up(End end = End::written);

  /// Takes what another book of the same topic has read, if that is further.
  void adopt(const PositionBook& other) {
    if (other.read_up_to_ <= read_up_to_) return;
    read_up_to_ = other.read_up_to_;
    positions_ = other.positions_;
  }

  /// Null if the application has never read this partition.
  [[nodiscard]] const stored::Position* find(const TopicPartition& input) const;

  [[nodiscard]] PositionSnapshot make_snapshot() const { return {read_up_to_, positions_}; }

 private:
  Log& log_;
  TopicPartition partition_;
  Offset read_up_to_ = 0;
  PositionMap positions_;
};

}  // namespace millrace::detail
