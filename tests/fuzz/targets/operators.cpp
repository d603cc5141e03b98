// The rows that operators keep for themselves.
#include "millrace/runtime/dsl/topology.hpp"
#include "millrace/runtime/testing/test_driver.hpp"
#include "tests/fuzz/target.hpp"

namespace millrace::fuzz {
namespace {

using namespace std::chrono_literals;
using std::string;

constexpr int shapes = 5;

string joined(const std::optional<string>& left, const std::optional<string>& right) {
  return left.value_or("-") + right.value_or("-");
}

void add_operator(Topology& topology, int shape) {
  auto left = topology.stream<string, string>("left");
  auto right = topology.stream<string, string>("right");
  switch (shape) {
    case 0: left.outer_join(right, joined, {.before = 5ms, .after = 5ms, .grace = 2ms}).to("out"); break;
    case 1:
      left.left_join(right.to_table().versioned(1h), joined, "lookup", {.grace = 10ms}).to("out");
      break;
    case 2: left.merge(right).to_table().suppress(UntilTimeLimit{10ms}).to_stream().to("out"); break;
    case 3: left.to_table().outer_join(right.to_table(), joined).to_stream().to("out"); break;
    default:
      left.to_table()
          .foreign_key_left_join(
              right.to_table(), [](const string& value) { return value; }, joined)
          .to_stream()
          .to("out");
  }
}

void feed(TestDriver& driver, Timestamp from) {
  driver.enqueue<string, string>("right", {"a", "b", from});
  driver.enqueue<string, string>("left", {"a", "a", from + 1});
  driver.enqueue<string, string>("left", {"b", "a", from + 2});
  driver.run();
}

std::vector<string> changelogs_of(const TestDriver& driver) {
  std::vector<string> topics = driver.topics();
  std::erase_if(topics, [](const string& topic) { return !topic.ends_with("-changelog"); });
  return topics;
}

/// The operator, which of its changelogs, and the records that are added to that before a restore.
bool operator_state(std::string_view input) {
  if (input.size() < 2) return false;
  Topology topology{"app"};
  add_operator(topology, static_cast<unsigned char>(input[0]) % shapes);
  TestDriver driver{topology};
  const std::vector<string> changelogs = changelogs_of(driver);
  const string& changelog = changelogs.at(static_cast<unsigned char>(input[1]) % changelogs.size());
  return accepts<Error>([&] {
    RecordCursor cursor{input.substr(2)};
    for (RecordView row; cursor.next(row);)
      driver.enqueue<string, string>(changelog,
                                     {std::optional<string>{row.key}, std::optional<string>{row.value}});
    driver.run();
    driver.restart(false);
    feed(driver, 100);
  });
}

std::vector<string> sound_changelogs() {
  std::vector<string> inputs;
  for (char shape = 0; shape < shapes; ++shape) {
    Topology topology{"app"};
    add_operator(topology, shape);
    TestDriver driver{topology};
    feed(driver, 10);
    for (char index = 0; const string& changelog : changelogs_of(driver)) {
      RecordBuffer rows;
      for (const auto& row : driver.read<string, string>(changelog)) rows.append({row.key, row.value, 0});
      inputs.push_back(string{shape, index++}.append(rows.bytes()));
    }
  }
  return inputs;
}

}  // namespace

Targets operator_targets() { return {{"operator_state", operator_state, sound_changelogs()}}; }

}  // namespace millrace::fuzz
