#include <fmt/format.h>

#include "millrace/app/command/application/target.hpp"
#include "millrace/app/command/output.hpp"
#include "millrace/cluster/admin.hpp"

namespace millrace::command {
namespace {

using detail::Admin;
using Fields = std::vector<Field>;

/// Makes the command give one order. `give` returns what to report.
void run_order(Command& command, const Target& target, std::function<Fields(Admin&)> give) {
  auto& timeout = command.keep<std::chrono::milliseconds>() = std::chrono::minutes{1};
  command.option("--timeout", timeout, "SPAN", "How long to wait for the effect; by default 1m");
  command.run([&, give = std::move(give)] {
    Admin admin{target.log(), target.application, timeout};
    const Fields fields = give(admin);
    print(target.json ? json_object(fields) + '\n' : field_lines(fields));
  });
}

void add_switch(Command& command, void (Admin::*order)(), bool paused) {
  run_order(command, add_target(command), [order, paused](Admin& admin) {
    (admin.*order)();
    return Fields{{"paused", paused}};
  });
}

void add_drain(Command& command) {
  const Target& target = add_target(command);
  auto& node = command.keep<std::string>();
  command.argument("NODE", node, "Its name, as in `millrace status`");
  run_order(command, target, [&](Admin& admin) {
    admin.drain(node);
    return Fields{{"drained", node}};
  });
}

void add_retry(Command& command) {
  const Target& target = add_target(command);
  auto& named = command.keep<std::optional<std::string>>();
  command.argument("TASK", named, "Such as orders/3. Without one, every halted task");
  run_order(command, target, [&](Admin& admin) {
    Words tasks;
    for (const auto& [name, task] : admin.state().tasks) {
      if (task.halted()) tasks.push_back(name);
    }
    if (named) tasks = {*named};
    if (tasks.empty()) throw SetupError{"no task is halted"};
    Words quoted;
    for (const std::string& task : tasks) {
      admin.retry(task);
      quoted.push_back(json_quoted(task));
    }
    Cell retried{fmt::format("{}", fmt::join(tasks, ", "))};
    retried.json = fmt::format("[{}]", fmt::join(quoted, ","));
    return Fields{{"retried", retried}};
  });
}

void add_dead_letter(Command& command) {
  const Target& target = add_target(command);
  auto& task = command.keep<std::string>();
  auto& named = command.keep<std::string>();
  command.argument("TASK", task, "Such as orders/3");
  command.option("--topic", named, "TOPIC",
                 "Takes the letter; by default the application's dead-letter topic");
  run_order(command, target, [&](Admin& admin) {
    const std::string topic = named.empty() ? admin.state().manifest.dead_letter_topic() : named;
    if (topic.empty()) throw SetupError{"the application has no dead-letter topic: name one with --topic"};
    const detail::RecordPosition record = admin.dead_letter(task, topic);
    return Fields{{"task", task},
                  {"topic", record.partition.topic},
                  {"partition", record.partition.partition},
                  {"offset", record.offset},
                  {"sent_to", topic}};
  });
}

}  // namespace

void add_control_commands(Command& root) {
  add_switch(root.subcommand("pause", "Make an application commit and stop reading"), &Admin::pause, true);
  add_switch(root.subcommand("resume", "Let a paused application read again"), &Admin::resume, false);
  add_drain(root.subcommand("drain", "Move a node's tasks to the others, and stop it"));
  add_retry(root.subcommand("retry", "Start halted tasks again, at the records on which they failed"));
  add_dead_letter(
      root.subcommand("dead-letter", "Send a halted task's record to a dead-letter topic, and go on"));
}

}  // namespace millrace::command
