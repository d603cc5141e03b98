#include "millrace/cluster/control_state.hpp"

#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <algorithm>
#include <random>

namespace millrace::detail {
namespace {

constexpr std::string_view member_prefix = "member/";
constexpr std::string_view task_prefix = "task/";
// Reports share a fixed set of keys, so that compaction bounds them without anyone deleting a dead member's.
constexpr std::int32_t report_keys = 1024;
constexpr std::size_t longest_failure_text = 2000;

// Protobuf's strings must be UTF-8, and an exception's text may hold any bytes.
std::string printable(std::string text) {
  text.resize(std::min(text.size(), longest_failure_text));
  if (!google::protobuf::internal::IsStructurallyValidUTF8(text))
    std::ranges::replace_if(text, [](unsigned char byte) { return byte >= 0x80; }, '?');
  return text;
}

}  // namespace

ControlRecord record_of(const wire::Leader& leader) {
  ControlRecord record{"leader"};
  *record.entry.emplace().mutable_leader() = leader;
  return record;
}

ControlRecord record_of(const wire::Manifest& manifest) {
  ControlRecord record{"manifest"};
  *record.entry.emplace().mutable_manifest() = manifest;
  return record;
}

ControlRecord record_of(const wire::Report& report) {
  ControlRecord record{"report/" + std::to_string(partition_for(report.member().id(), report_keys))};
  *record.entry.emplace().mutable_report() = report;
  return record;
}

ControlRecord record_of(const wire::Command& command) {
  ControlRecord record{"command"};
  *record.entry.emplace().mutable_command() = command;
  return record;
}

ControlRecord record_of(const wire::Answer& answer) {
  ControlRecord record{"answer"};
  *record.entry.emplace().mutable_answer() = answer;
  return record;
}

void ControlState::apply(const ControlRecord& record) {
  if (!record.entry) {
    if (record.key.starts_with(member_prefix)) members.erase(record.key.substr(member_prefix.size()));
    if (record.key.starts_with(task_prefix)) tasks.erase(record.key.substr(task_prefix.size()));
    return;
  }
  const wire::ControlEntry& entry = *record.entry;
  if (entry.has_leader()) leader = entry.leader();
  if (entry.has_manifest()) manifest = entry.manifest();
  if (entry.has_paused()) paused = entry.paused();
  if (entry.has_member()) members[entry.member().id()] = entry.member();
  if (entry.has_task()) tasks[entry.task().task()] = entry.task();
}

ControlRecord ControlState::member_record(const std::string& id) const {
  ControlRecord record{std::string{member_prefix} + id};
  if (const auto* found = member(id)) *record.entry.emplace().mutable_member() = *found;
  return record;
}

ControlRecord ControlState::task_record(const std::string& task) const {
  ControlRecord record{std::string{task_prefix} + task};
  if (const auto found = tasks.find(task); found != tasks.end())
    *record.entry.emplace().mutable_task() = found->second;
  return record;
}

ControlRecord ControlState::pause_record() const {
  ControlRecord record{"paused"};
  record.entry.emplace().set_paused(paused);
  return record;
}

const wire::MemberEntry* ControlState::member(const std::string& id) const {
  const auto found = members.find(id);
  return found == members.end() ? nullptr : &found->second;
}

std::string ControlState::name_of(const std::string& id) const {
  const auto* found = member(id);
  return found == nullptr ? std::string{} : found->node().name();
}

bool follows(const wire::TaskEntry& task, const std::string& member) {
  if (task.owner() == member) return false;
  if (task.target() == member && task.last_owner() != member) return true;
  return std::ranges::contains(task.standbys(), member);
}

bool is_reachable(const wire::NodeInfo& node, const wire::NodeInfo& from) {
  return !node.address().empty() && (!node.loopback() || node.machine() == from.machine());
}

bool has_replaced(const wire::NodeInfo& node, const wire::NodeInfo& earlier) {
  return node.process() != earlier.process() && node.address() == earlier.address() &&
         is_reachable(earlier, node);
}

std::string random_name() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

TaskId parse_task(const std::string& text) {
  const auto slash = text.rfind('/');
  TaskId task{text.substr(0, slash)};
  if (slash == std::string::npos || !absl::SimpleAtoi(text.substr(slash + 1), &task.partition))
    throw FormatError{"'" + text + "' is not the name of a task"};
  return task;
}

wire::Failure to_wire(const TaskFailure& failure) {
  wire::Failure message;
  message.set_operator_name(printable(failure.operator_name));
  message.set_what(printable(failure.what));
  message.set_transient(failure.transient);
  message.set_permanent(failure.permanent);
  if (failure.record) {
    auto& record = *message.mutable_record();
    record.set_topic(failure.record->partition.topic);
    record.set_partition(failure.record->partition.partition);
    record.set_offset(failure.record->offset);
    record.set_index(failure.record->index);
  }
  return message;
}

TaskFailure from_wire(const wire::Failure& failure) {
  TaskFailure plain{.operator_name = failure.operator_name(),
                    .what = failure.what(),
                    .transient = failure.transient(),
                    .permanent = failure.permanent()};
  if (failure.has_record()) {
    const auto& record = failure.record();
    plain.record = RecordPosition{{record.topic(), record.partition()}, record.offset(), record.index()};
  }
  return plain;
}

}  // namespace millrace::detail
