#pragma once

#include <map>
#include <optional>
#include <string>

#include "millrace/proto/control.pb.h"
#include "millrace/runtime/task/layout.hpp"
#include "millrace/runtime/task/task_failure.hpp"

namespace millrace::detail {

/// One record of the control topic. Without an entry, it deletes its key.
struct ControlRecord {
  std::string key;
  std::optional<wire::ControlEntry> entry{};
};

ControlRecord record_of(const wire::Leader& leader);
ControlRecord record_of(const wire::Manifest& manifest);
ControlRecord record_of(const wire::Report& report);
ControlRecord record_of(const wire::Command& command);
ControlRecord record_of(const wire::Answer& answer);

/// The coordinator's decisions so far. Every node keeps a copy, by applying the control topic's records.
struct ControlState {
  wire::Leader leader;
  wire::Manifest manifest;
  /// By an operator.
  bool paused = false;
  /// By writer id.
  std::map<std::string, wire::MemberEntry> members;
  /// By `TaskId::text`.
  std::map<std::string, wire::TaskEntry> tasks;

  void apply(const ControlRecord& record);

  /// The record that sets, or deletes, the entry as it now stands.
  [[nodiscard]] ControlRecord member_record(const std::string& id) const;
  [[nodiscard]] ControlRecord task_record(const std::string& task) const;
  [[nodiscard]] ControlRecord pause_record() const;

  /// Null if there is none.
  [[nodiscard]] const wire::MemberEntry* member(const std::string& id) const;
  /// For people. Empty if there is no such member.
  [[nodiscard]] std::string name_of(const std::string& id) const;
};

/// Whether the member should keep a copy of the task's state up to date.
bool follows(const wire::TaskEntry& task, const std::string& member);

/// Whether `from` can connect to `node`'s address and mean that node.
bool is_reachable(const wire::NodeInfo& node, const wire::NodeInfo& from);

/// Whether `node` listens where `earlier` did, which proves that `earlier` has ended.
bool has_replaced(const wire::NodeInfo& node, const wire::NodeInfo& earlier);

/// 64 random bits, in hexadecimal.
std::string random_name();

/// The reverse of `TaskId::text`. Throws FormatError for any other text.
TaskId parse_task(const std::string& text);

wire::Failure to_wire(const TaskFailure& failure);
TaskFailure from_wire(const wire::Failure& failure);

template <class Message>
bool same(const Message& one, const Message& other) {
  return one.SerializeAsString() == other.SerializeAsString();
}

}  // namespace millrace::detail
