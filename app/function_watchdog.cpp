#include "millrace/app/function_watchdog.hpp"

#include <fmt/format.h>
#include <pthread.h>

#include <condition_variable>
#include <mutex>
#include <utility>

namespace millrace::detail {
namespace {

constexpr std::chrono::milliseconds watchdog_check_interval{500};
constexpr std::chrono::minutes blocked_warning_interval{1};

std::string describe_blocked_operator(const RunnerProbe::Sample& sample, const TaskId& task,
                                      std::chrono::milliseconds duration) {
  const std::string record = sample.topic.empty()
                                 ? ""
                                 : fmt::format(" on topic '{}', partition {}, offset {}", sample.topic,
                                               task.partition, sample.origin.offset);
  return fmt::format("operator '{}' is blocked{}: it has made no progress for {} s", sample.operator_name,
                     record, duration / std::chrono::seconds{1});
}

}  // namespace

FunctionWatchdog::FunctionWatchdog(const NodeContext& context)
    : context_(context), thread_([this](const std::stop_token& stop) {
        pthread_setname_np(pthread_self(), "watchdog");
        std::mutex mutex;
        std::condition_variable_any timer;
        std::unique_lock lock{mutex};
        while (!timer.wait_for(lock, stop, watchdog_check_interval, [&] { return stop.stop_requested(); })) {
          try {
            check_functions();
          } catch (...) {
            context_.say(Severity::error, "can't check for blocked functions: " + current_exception_text());
          }
        }
      }) {}

void FunctionWatchdog::check_functions() {
  std::map<TaskId, std::string> blocked = find_blocked_operators();
  const ActorRef<TaskHost> host = context_.notices->read().host;
  for (const auto& [task, description] : blocked) host.send(&TaskHost::abandon_if_releasing, task);
  context_.environment.board->with([&](TaskFacts& facts) { facts.blocked_operators = std::move(blocked); });
  context_.environment.schedulers.work->replace_blocked_threads();
}

std::map<TaskId, std::string> FunctionWatchdog::find_blocked_operators() {
  const auto previous_observations = std::exchange(observations_, {});
  std::map<TaskId, std::string> blocked;
  if (context_.environment.schedulers.work->get_longest_run_time() < watchdog_check_interval) return blocked;

  const auto all_meters =
      context_.environment.board->with([](const TaskFacts& facts) { return facts.meters; });
  for (const auto& [task, meters] : all_meters) {
    for (const std::shared_ptr<Meter>& meter : meters) {
      std::optional<RunnerProbe::Sample> sample = meter->probe.take_sample();
      if (!sample) continue;
      Observation& observation = observations_[meter.get()] = {std::move(*sample)};
      const auto previous = previous_observations.find(meter.get());
      if (previous != previous_observations.end() && previous->second.sample == observation.sample)
        observation.duration = previous->second.duration + watchdog_check_interval;
      if (observation.duration < blocked_threshold) continue;

      blocked[task] = describe_blocked_operator(observation.sample, task, observation.duration);
      if ((observation.duration - blocked_threshold) % blocked_warning_interval != Micros{0}) continue;
      context_.say(Severity::warning,
                   fmt::format("task {}: {}. The task commits nothing until the function returns. Give "
                               "blocking calls a timeout, and make them in map_blocking or map_async",
                               task.text(), blocked[task]));
    }
  }
  return blocked;
}

}  // namespace millrace::detail
