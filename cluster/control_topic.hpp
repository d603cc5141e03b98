#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "millrace/cluster/control_state.hpp"
#include "millrace/cluster/strand.hpp"

namespace millrace::detail {

/// An application's control topic. Reports have their own partition, since a member that dies in a
/// transaction holds up a partition's readers until it is fenced, and its successor must read whom to fence.
struct ControlTopic {
  explicit ControlTopic(const std::string& application);

  /// Makes the topic if it is missing. Throws SetupError if a topic of this name is not a control topic.
  void ensure(Log& log) const;

  TopicPartition decisions;
  TopicPartition reports;
  /// From operators, whom no one fences.
  TopicPartition commands;
  /// The transactional id of whoever coordinates.
  std::string coordinator_id;
};

RecordBuffer encode(std::span<const ControlRecord> records, Timestamp now);

/// Throws FormatError if the record is damaged or in a newer format.
ControlRecord decode(const RecordView& record);

/// Reads one partition of the control topic for as long as it lives. Spawn it where it may block.
class ControlTail final : public Actor {
 public:
  enum class From : std::uint8_t { start, end };

  /// Called from any thread.
  struct Events {
    /// The first call has all that was committed when the tail began, which may be nothing.
    std::function<void(std::vector<ControlRecord>)> read;
    /// After a transient mishap the tail tries again; after any other it reads no more.
    std::function<void(Mishap)> failed;
  };

  ControlTail(Log& log, TopicPartition partition, From from, Events events)
      : log_(log), partition_(std::move(partition)), from_(from), events_(std::move(events)) {}

  void on_start() override { read(); }
  void on_exception(const std::string& /*what*/) override {}

 private:
  void read();
  void open();

  Log& log_;
  TopicPartition partition_;
  From from_;
  Events events_;
  std::unique_ptr<Reader> reader_;
  std::vector<ControlRecord> unsent_;
  std::optional<Offset> first_end_;
  bool broken_ = false;
};

}  // namespace millrace::detail
