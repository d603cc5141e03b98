#include "modes.hpp"

#include <chrono>
#include <exception>

#include "comparison.hpp"

namespace scenarios {
namespace {

class Run {
 public:
  Run(const Scenario& scenario, const millrace::Topology& topology, const Mode& mode)
      : sinks_(scenario.sinks()),
        driver_(topology, mode.options),
        expected_form_(scenario, mode.options.partitions > 1),
        actual_form_(expected_form_) {}

  void feed(const Step& step) {
    if (step.advance) return driver_.advance(std::chrono::milliseconds{*step.advance});
    driver_.enqueue<std::string, std::string>(step.topic,
                                              {step.record.key, step.record.value, step.record.time.value()});
  }

  void restart(bool keep_local_state) { driver_.restart(keep_local_state); }

  /// Finishes the work, and compares the output since the last call.
  std::optional<std::string> difference_from(const Output& expect) {
    driver_.run();
    Output output;
    for (const auto& [topic, compare] : sinks_) {
      for (const auto& record : driver_.read<std::string, std::string>(topic)) {
        output[topic].push_back({record.key, record.value, record.timestamp});
      }
    }
    Output actual = actual_form_(std::move(output));
    Output expected = expected_form_(expect);
    if (actual == expected) return std::nullopt;
    for (const auto& [topic, compare] : sinks_) {
      if (actual[topic] != expected[topic]) continue;
      actual.erase(topic);
      expected.erase(topic);
    }
    return "expected " + text_of(expected) + ", got " + text_of(actual);
  }

 private:
  std::map<std::string, std::string> sinks_;
  millrace::TestDriver driver_;
  Canonical expected_form_;
  Canonical actual_form_;
};

std::optional<std::string> run_in_bulk(const Scenario& scenario, Run& run) {
  Output total;
  for (const Step& step : scenario.steps) {
    run.feed(step);
    for (const auto& [topic, rows] : step.expect)
      total[topic].insert(total[topic].end(), rows.begin(), rows.end());
  }
  return run.difference_from(total);
}

std::optional<std::string> run_in_steps(const Scenario& scenario, Run& run, bool restarts,
                                        std::string& place) {
  for (std::size_t number = 1; const Step& step : scenario.steps) {
    place = "step " + std::to_string(number);
    run.feed(step);
    if (auto difference = run.difference_from(step.expect)) return difference;
    if (restarts) {
      place.insert(0, "the restart after ");
      run.restart((number + scenario.seed) % 2 == 0);
      if (auto difference = run.difference_from({})) return difference;
    }
    ++number;
  }
  return std::nullopt;
}

}  // namespace

std::string Mode::text() const {
  std::string text = group + " (" + (bulk ? "all input at once" : "step by step");
  if (options.keep_every_update) text += ", every update";
  if (options.partitions > 1) text += ", " + std::to_string(options.partitions) + " partitions";
  if (options.batch_records != millrace::TestOptions{}.batch_records) {
    text += ", batches of " + std::to_string(options.batch_records);
  }
  if (options.schedule_seed != 0) text += ", schedule " + std::to_string(options.schedule_seed);
  return text + ")";
}

std::vector<Mode> modes_of(const Scenario& scenario) {
  const std::uint64_t shuffle = scenario.seed + 1;
  std::vector<Mode> modes{
      {.group = "steps"},
      {.group = "steps", .options = {.keep_every_update = true}},
      {.group = "bulk", .bulk = true},
      {.group = "bulk", .bulk = true, .options = {.keep_every_update = true}},
      {.group = "partitioned", .bulk = true, .options = {.partitions = 2}},
      {.group = "partitioned", .bulk = true, .options = {.partitions = 3}},
      {.group = "batches", .options = {.batch_records = 1}},
      {.group = "batches", .bulk = true, .options = {.batch_records = 1}},
      {.group = "batches", .bulk = true, .options = {.batch_records = 2}},
      {.group = "batches", .bulk = true, .options = {.batch_records = 7}},
      {.group = "shuffled", .options = {.schedule_seed = shuffle}},
      {.group = "shuffled", .bulk = true, .options = {.batch_records = 3, .schedule_seed = shuffle}},
      {.group = "shuffled",
       .bulk = true,
       .options = {.partitions = 3, .batch_records = 2, .schedule_seed = shuffle}},
      {.group = "restart", .restarts = true},
      {.group = "threads", .options = {.threads = 2}},
      {.group = "threads", .bulk = true, .options = {.batch_records = 3, .threads = 2}},
      {.group = "threads", .bulk = true, .options = {.partitions = 2, .batch_records = 3, .threads = 2}},
  };
  std::erase_if(modes, [&](const Mode& mode) {
    return (mode.bulk && !scenario.bulk) || (mode.options.partitions > 1 && !scenario.partitioned) ||
           (mode.options.keep_every_update && scenario.every_update);  // the same as the mode before it
  });
  for (Mode& mode : modes) mode.options.keep_every_update |= scenario.every_update;
  return modes;
}

std::optional<std::string> disagreement(const Scenario& scenario, const millrace::Topology& topology,
                                        const Mode& mode) {
  std::string place = mode.bulk ? "all steps" : "the start";
  try {
    Run run{scenario, topology, mode};
    const auto difference =
        mode.bulk ? run_in_bulk(scenario, run) : run_in_steps(scenario, run, mode.restarts, place);
    if (!difference) return std::nullopt;
    return place + ": " + *difference;
  } catch (const std::exception& error) {
    return place + ": " + error.what();
  }
}

}  // namespace scenarios
