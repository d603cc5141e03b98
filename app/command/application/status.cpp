#include <fmt/format.h>

#include <algorithm>

#include "millrace/app/command/application/overview.hpp"

namespace millrace::command {
namespace {

using Task = Overview::Task;

Cell unless_empty(const std::string& text) { return text.empty() ? Cell{} : Cell{text}; }

const char* state_of(const Overview& overview) {
  if (overview.control.manifest.take_over() == wire::Manifest::BEGUN) return "taking over";
  if (!overview.is_running) return "unknown";
  if (!*overview.is_running) return "stopped";
  return overview.control.paused ? "paused" : "running";
}

Listing nodes_of(const Overview& overview) {
  const detail::ControlState& control = overview.control;
  std::multimap<std::string, const wire::MemberEntry*> by_name;
  for (const auto& [id, member] : control.members) by_name.emplace(member.node().name(), &member);
  Listing nodes{{"name", "state", "coordinates", "tasks", "http"}};
  for (const auto& [name, member] : by_name) {
    const auto answered = overview.answered.find(name);
    const char* state = member->leaving() ? "leaving" : "member";
    if (answered != overview.answered.end() && !answered->second) state = "silent";
    if (overview.is_running == false) state = "dead";
    const auto owns = [&id = member->id()](const auto& task) { return task.second.owner() == id; };
    nodes.add({name, state, member->node().process() == control.leader.node().process(),
               std::ranges::count_if(control.tasks, owns), unless_empty(member->node().http())});
  }
  return nodes;
}

Cell standbys_of(const wire::TaskEntry& task, const detail::ControlState& control) {
  Words names;
  Words quoted;
  for (const std::string& id : task.standbys()) {
    if (id != task.owner()) quoted.push_back(json_quoted(names.emplace_back(control.name_of(id))));
  }
  Cell cell = unless_empty(fmt::format("{}", fmt::join(names, ",")));
  cell.json = fmt::format("[{}]", fmt::join(quoted, ","));
  return cell;
}

std::string next_node(const wire::TaskEntry& task, const detail::ControlState& control) {
  return task.owner().empty() || task.target() == task.owner() ? "" : control.name_of(task.target());
}

std::string note_on(const Task& task, const detail::ControlState& control) {
  Words notes;
  if (task.restore_lag > 0 && task.restore_total > 0)
    notes.push_back(fmt::format("{} of {} changelog offsets to go", *task.restore_lag, *task.restore_total));
  if (const std::string next = next_node(*task.entry, control); !next.empty())
    notes.push_back("moving to " + next);
  if (task.blocked_operator) notes.push_back(*task.blocked_operator);
  if (task.clock_held_by) notes.push_back("its clock waits for " + *task.clock_held_by);
  return fmt::format("{}", fmt::join(notes, "; "));
}

Cell failure_of(const Task& task) {
  if (!task.is_failing()) return {};
  const wire::Failure& failure = task.entry->failure();
  const auto of_record = [&](Cell value) { return failure.has_record() ? std::move(value) : Cell{}; };
  return Cell::of_json(json_object({{"what", failure.what()},
                                    {"operator", unless_empty(failure.operator_name())},
                                    {"topic", of_record(failure.record().topic())},
                                    {"partition", of_record(failure.record().partition())},
                                    {"offset", of_record(failure.record().offset())},
                                    {"crash", failure.crash()}}));
}

Listing tasks_as_json(const Overview& overview) {
  Listing tasks{{"name", "state", "node", "moving_to", "standbys", "lag", "rate", "restore_lag",
                 "restore_total", "standby_lag", "clock_held_by", "starts", "failure"}};
  const detail::ControlState& control = overview.control;
  for (const auto& [id, task] : overview.tasks) {
    const wire::TaskEntry& entry = *task.entry;
    tasks.add({entry.task(), task.state, unless_empty(control.name_of(entry.owner())),
               unless_empty(next_node(entry, control)), standbys_of(entry, control), task.lag, task.rate,
               task.restore_lag, task.restore_total, task.standby_lag, task.clock_held_by, entry.grant(),
               failure_of(task)});
  }
  return tasks;
}

Listing tasks_as_text(const Overview& overview) {
  Listing tasks{{"task", "state", "node", "standbys", "lag", "rate", "note"}};
  const detail::ControlState& control = overview.control;
  for (const auto& [id, task] : overview.tasks) {
    tasks.add({task.entry->task(), task.state, unless_empty(control.name_of(task.entry->owner())),
               standbys_of(*task.entry, control), task.lag, task.rate, note_on(task, control)});
  }
  return tasks;
}

std::string failures_as_text(const Overview& overview) {
  std::string text;
  for (const auto& [id, task] : overview.tasks) {
    const wire::TaskEntry& entry = *task.entry;
    if (!task.is_failing()) continue;
    text += inert(fmt::format("{} {}: {}", entry.task(), entry.halted() ? "is halted" : "last failed",
                              detail::from_wire(entry.failure()).text()));
    text += '\n';
  }
  return text;
}

int show_status(const NodeAccess& access) {
  const Target& target = access.target;
  const Overview overview{access};
  std::int64_t lag = 0;
  std::int64_t halted = 0;
  for (const auto& [id, task] : overview.tasks) {
    lag += task.lag;
    halted += task.entry->halted() ? 1 : 0;
  }
  std::vector<Field> fields{{"application", target.application},
                            {"log", target.log().description()},
                            {"state", state_of(overview)},
                            {"paused", overview.control.paused},
                            {"lag", lag},
                            {"halted", halted}};
  const Listing nodes = nodes_of(overview);
  if (target.json) {
    fields.insert(fields.end(), {{"nodes", Cell::of_json(nodes.json())},
                                 {"tasks", Cell::of_json(tasks_as_json(overview).json())},
                                 {"dropped", Cell::of_json(overview.dropped.json())}});
    print(json_object(fields) + '\n');
  } else {
    print(field_lines(fields));
    if (!nodes.empty()) print('\n' + nodes.text());
    if (!overview.tasks.empty()) print('\n' + tasks_as_text(overview).text());
    if (!overview.dropped.empty()) print("\nRecords left out:\n" + overview.dropped.text());
    if (const std::string failures = failures_as_text(overview); !failures.empty()) print('\n' + failures);
  }
  if (!overview.trouble.empty())
    remark("this is from the log alone, without rates and restores, since " + overview.trouble);
  if (halted > 0) return exit_halted;
  return overview.is_running == true ? 0 : exit_negative;
}

}  // namespace

void add_status(Command& command) {
  const NodeAccess& access = add_node_access(command);
  command.set_footer("Exits with 3 if a task is halted, and otherwise with 4 if no node runs.");
  command.run([&] { return show_status(access); });
}

}  // namespace millrace::command
