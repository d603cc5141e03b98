#include "millrace/runtime/task/task_board.hpp"

#include <charconv>

#include "millrace/actors/meter.hpp"

namespace millrace::detail {
namespace {

constexpr std::size_t most_incidents = 20;
constexpr std::size_t longest_text = 2000;

void remember(std::deque<Incident>& recent, Incident incident) {
  incident.failure.what = incident.failure.what.substr(0, longest_text);
  recent.push_back(std::move(incident));
  if (recent.size() > most_incidents) recent.pop_front();
}

// docs/formats/dead-letters.md
TaskFailure failure_of(const RecordView& letter) {
  TaskFailure failure;
  RecordPosition& record = failure.record.emplace();
  for (const auto& [name, value] : decode_headers(letter.headers)) {
    const std::string text = value.value_or("");
    const auto parse = [&](auto& number) { std::from_chars(text.data(), text.data() + text.size(), number); };
    if (name == "millrace.cause") failure.what = text;
    if (name == "millrace.operator") failure.operator_name = text;
    if (name == "millrace.topic") record.partition.topic = text;
    if (name == "millrace.partition") parse(record.partition.partition);
    if (name == "millrace.offset") parse(record.offset);
  }
  return failure;
}

}  // namespace

std::vector<std::shared_ptr<Meter>> TaskBoard::meters_of(const TaskId& task, const Layout& layout) {
  const Stage& stage = layout.plan->stages[layout.stage_of(task)];
  const std::scoped_lock lock{mutex_};
  std::vector<std::shared_ptr<Meter>>& meters = facts_.meters[task];
  while (meters.size() < stage.actors.size())
    meters.push_back(std::make_shared<Meter>(stage.actors[meters.size()].size()));
  return meters;
}

void TaskBoard::note_failure(const TaskId& task, const TaskFailure& failure, Timestamp now) {
  const std::scoped_lock lock{mutex_};
  ++facts_.failures;
  remember(facts_.recent_failures, {now, task, failure});
}

void TaskBoard::note_dead_letters(const TaskId& task, const RecordBuffer& letters, Timestamp now) {
  RecordCursor cursor{letters.bytes()};
  RecordView letter;
  const std::scoped_lock lock{mutex_};
  for (std::size_t left = letters.count(); cursor.next(letter); --left) {
    if (left <= most_incidents) remember(facts_.recent_dead_letters, {now, task, failure_of(letter), true});
  }
}

}  // namespace millrace::detail
