#include "millrace/cluster/admin.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "millrace/cluster/admin_session.hpp"
#include "millrace/cluster/supervision.hpp"
#include "millrace/runtime/task/positions.hpp"

namespace millrace::detail {
namespace {

void set_paused(AdminSession& session, bool paused) {
  wire::Command command;
  command.set_set_paused(paused);
  session.order(command, [&](const ControlState& state) -> std::string {
    for (const auto& [name, task] : state.tasks) {
      if (!task.owner().empty() && !task.has_letter() && task.paused() != paused)
        return fmt::format("task {} on node {} is still busy", name, state.name_of(task.owner()));
    }
    return {};
  });
}

void check_letter_topic(Log& log, const wire::Manifest& manifest, const std::string& name) {
  const auto topic = log.find_topic(name);
  if (!topic) throw SetupError{fmt::format("the topic '{}' does not exist on {}", name, log.description())};
  if (topic->needs_keys)
    throw SetupError{fmt::format("the topic '{}' is compacted, so it would lose dead letters", name)};
  if (std::ranges::count(manifest.consumed(), name) > 0 ||
      std::ranges::count(manifest.topics(), name, &wire::Manifest::InternalTopic::topic) > 0)
    throw SetupError{
        fmt::format("the application reads the topic '{}', so it can't take dead letters", name)};
}

bool was_committed(Log& log, const wire::Manifest& manifest, const RecordPosition& record) {
  using Topic = wire::Manifest::InternalTopic;
  const auto topic = std::ranges::find(manifest.topics(), Topic::POSITIONS, &Topic::kind);
  if (topic == manifest.topics().end()) return false;
  PositionBook positions{log, topic->topic()};
  positions.catch_up();
  const stored::Position* next = positions.find(record.partition);
  return next != nullptr &&
         std::tuple{record.offset, record.index} < std::tuple{next->log().offset(), next->log().index()};
}

}  // namespace

Admin::Admin(Log& log, std::string application, std::chrono::milliseconds patience)
    : session_(std::make_unique<AdminSession>(log, std::move(application), patience)) {}

Admin::~Admin() = default;

const ControlState& Admin::state() { return session_->catch_up(); }

bool Admin::is_running(std::chrono::milliseconds patience) { return session_->ask({}, patience).has_value(); }

void Admin::pause() { set_paused(*session_, true); }

void Admin::resume() { set_paused(*session_, false); }

void Admin::drain(const std::string& node_name) {
  wire::Command command;
  command.set_drain(node_name);
  session_->order(command, [&](const ControlState& state) {
    // One that is started again under the same name is not leaving.
    const bool stays = std::ranges::any_of(state.members, [&](const auto& member) {
      return member.second.node().name() == node_name && member.second.leaving();
    });
    return stays ? "the node is still handing its tasks over" : "";
  });
}

void Admin::retry(const std::string& task) {
  wire::Command command;
  command.set_retry(task);
  session_->order(command, [](const ControlState& /*state*/) { return ""; });
}

RecordPosition Admin::dead_letter(const std::string& task, const std::string& topic) {
  const ControlState& before = state();
  if (const std::string obstacle = why_not_revived(before, task); !obstacle.empty())
    throw SetupError{obstacle};
  const wire::Failure failure = before.tasks.at(task).failure();
  const TaskFailure plain = from_wire(failure);
  if (!plain.record)
    throw SetupError{fmt::format("no record is to blame in task {}: {}", task, plain.text())};
  check_letter_topic(session_->log(), before.manifest, topic);
  if (was_committed(session_->log(), before.manifest, *plain.record)) {
    throw SetupError{fmt::format(
        "task {} has already read past its record, which waits in a store: mend the program instead ({})",
        task, plain.text())};
  }

  wire::Command command;
  command.mutable_dead_letter()->set_task(task);
  wire::Letter& letter = *command.mutable_dead_letter()->mutable_letter();
  letter.set_topic(topic);
  *letter.mutable_failure() = failure;
  session_->order(command, [&](const ControlState& state) {
    const auto found = state.tasks.find(task);
    if (found == state.tasks.end()) throw Error{fmt::format("the application has no task {} now", task)};
    if (found->second.halted()) throw Error{"no dead letter was written: " + halt_report(found->second)};
    return found->second.has_letter() ? "the task has not reached the record" : "";
  });
  return *plain.record;
}

}  // namespace millrace::detail
