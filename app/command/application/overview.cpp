#include "millrace/app/command/application/overview.hpp"

#include <simdjson.h>

#include <cmath>
#include <utility>

#include "millrace/app/repair/input_positions.hpp"
#include "millrace/cluster/admin.hpp"

namespace millrace::command {
namespace {

using Json = simdjson::dom::element;

constexpr std::chrono::seconds coordinator_patience{3};

std::optional<std::int64_t> number_of(Json object, const char* name) {
  double number = 0;
  if (object[name].get(number) != simdjson::SUCCESS) return std::nullopt;
  return std::llround(number);
}

std::optional<std::string> text_of(Json object, const char* name) {
  std::string_view text;
  if (object[name].get(text) != simdjson::SUCCESS) return std::nullopt;
  return std::string{text};
}

const char* state_in_log(const wire::TaskEntry& task, bool is_stopped) {
  if (task.halted()) return "halted";
  if (is_stopped) return "stopped";
  if (task.owner().empty()) return "waiting";
  return task.paused() ? "paused" : "assigned";
}

bool has_passed(const detail::InputPosition& input, const wire::Failure::Record& record) {
  if (!input.position || input.topic.name != record.topic()) return false;
  const stored::LogCursor& cursor = input.position->log();
  return std::pair{cursor.offset(), cursor.index()} > std::pair{record.offset(), record.index()};
}

}  // namespace

bool Overview::Task::is_failing() const {
  if (!entry->has_failure() || entry->halted()) return entry->has_failure();
  const wire::Failure& failure = entry->failure();
  if (failure.has_record()) return !has_passed_record;
  // With no record to blame and none to read, only its running again shows that it is mended.
  const bool runs_again = entry->grant() > entry->failed_grant() && state == "running";
  return !runs_again || (lag > 0 && progress <= failure.progress());
}

Overview::Overview(const NodeAccess& access) {
  const Target& target = access.target;
  detail::Admin admin{target.log(), target.application};
  control = admin.state();
  for (const auto& [name, task] : control.tasks) tasks[detail::parse_task(name)].entry = &task;
  for (const auto& input : detail::read_input_positions(target.log(), target.application, control.manifest)) {
    const auto found = tasks.find(detail::parse_task(input.task));
    if (found == tasks.end()) continue;
    Task& task = found->second;
    task.lag += input.lag();
    task.progress += input.offset().value_or(0);
    task.has_passed_record = task.has_passed_record || has_passed(input, task.entry->failure().record());
  }
  try {
    ask_a_node(access);
    is_running = true;
  } catch (const Unavailable& error) {
    trouble = error.what();
  }
  try {
    if (!is_running) is_running = admin.is_running(coordinator_patience);
  } catch (const SetupError& error) {
    // An account that may only read can't put the question.
    trouble += std::string{", and "} + error.what();
  }
  if (is_running == false) trouble.clear();
  for (auto& [id, task] : tasks) {
    if (task.state.empty() || task.entry->halted())
      task.state = state_in_log(*task.entry, is_running == false);
  }
}

void Overview::ask_a_node(const NodeAccess& access) {
  simdjson::dom::parser parser;
  const Json status = parser.parse(NodeApi{access, control}.status());
  for (const Json node : status["nodes"].get_array())
    answered[text_of(node, "name").value_or("")] = node["answered"].get_bool();
  for (const Json drop : status["dropped"].get_array())
    dropped.add({text_of(drop, "operator"), text_of(drop, "reason"), number_of(drop, "count")});
  for (const Json told : status["tasks"].get_array()) {
    const auto found = tasks.find(detail::parse_task(text_of(told, "name").value_or("")));
    if (found == tasks.end()) continue;
    Task& task = found->second;
    // A halt that the log did not show yet has no cause to print.
    if (const auto state = text_of(told, "state"); state != "halted") task.state = state.value_or("");
    task.rate = number_of(told, "rate");
    task.restore_lag = number_of(told, "restore_lag");
    task.restore_total = number_of(told, "restore_total");
    task.standby_lag = number_of(told, "standby_lag");
    task.clock_held_by = text_of(told, "clock_held_by");
    task.blocked_operator = text_of(told, "blocked_operator");
    if (task.state == "starting" && task.restore_lag > 0) task.state = "restoring";
  }
}

}  // namespace millrace::command
