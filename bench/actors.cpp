// usage: millrace-actor-bench actors|async
// What a custom actor and an asynchronous step cost, on one partition of the embedded log.
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <ctime>
#include <deque>
#include <filesystem>
#include <functional>
#include <iostream>
#include <millrace/actors.hpp>
#include <mutex>
#include <thread>

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Text = millrace::Stream<std::string, std::string>;
using Line = millrace::Record<std::string, std::string>;

constexpr int keys = 1000;

struct Cost {
  double seconds = 0;
  double cpu_seconds = 0;
};

std::string key_of(int number) { return "key" + std::to_string(number % keys); }
std::string value_of(int number) { return (std::to_string(number) + std::string(100, '.')).substr(0, 100); }

std::string stamped(std::string value) {
  value.back() = '!';
  return value;
}

/// Times a node from its start until it has committed a backlog, then checks every result and its order.
Cost drain(int records, const std::function<Text(const Text&)>& step) {
  const auto folder =
      std::filesystem::temp_directory_path() / ("millrace-actor-bench-" + std::to_string(getpid()));
  const millrace::Settings settings{
      .data_dir = folder, .partitions = 1, .log_level = millrace::Severity::error};
  millrace::Topology unrelated{"loader"};
  unrelated.stream<std::string, std::string>("unused");
  millrace::Node loader{unrelated, settings};
  loader.start();
  for (int number = 0; number < records;) {
    std::vector<Line> lines;
    for (; number < records && lines.size() < 50'000; ++number)
      lines.push_back({key_of(number), value_of(number)});
    loader.write_all("in", lines);
  }
  loader.stop();

  millrace::Topology topology{"measured"};
  step(topology.stream<std::string, std::string>("in")).to("out");
  millrace::Node node{topology, settings};
  const auto start = Clock::now();
  const std::clock_t cpu_start = std::clock();
  node.start();
  node.wait_until_idle();
  const Cost cost{std::chrono::duration<double>(Clock::now() - start).count(),
                  static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC};

  int heard = 0;
  const auto check = [&](const Line& line) {
    if (line.key != key_of(heard) || line.value != stamped(value_of(heard)))
      throw std::runtime_error{"a wrong result"};
    ++heard;
  };
  node.subscribe<std::string, std::string>("out", check, millrace::From::beginning);
  node.wait_until_idle();
  node.stop();
  std::filesystem::remove_all(folder);
  if (heard != records) throw std::runtime_error{"results are missing"};
  return cost;
}

using EachBatch = millrace::BatchActor<std::string, std::string, std::string, std::string>;
using EachRecord = millrace::RecordActor<std::string, std::string, std::string, std::string>;

caf::behavior stamp_batches(EachBatch* self) {
  return EachBatch::handlers([=](EachBatch::Input lines) {
    for (auto& line : lines) self->emit(line, std::move(line.key), stamped(std::move(*line.value)));
  });
}

caf::behavior stamp_records(EachRecord* self) {
  return EachRecord::handlers(
      [=](Line& line) { self->emit(std::move(line.key), stamped(std::move(*line.value))); });
}

void compare_actors() {
  constexpr int records = 500'000;
  constexpr int rounds = 9;
  const std::vector<std::pair<std::string, std::function<Text(const Text&)>>> steps{
      {"map_values",
       [](const Text& in) {
         return in.map_values([](std::string value) { return stamped(std::move(value)); });
       }},
      {"BatchActor", [](const Text& in) { return in.actor(stamp_batches, {}); }},
      {"RecordActor", [](const Text& in) { return in.actor(stamp_records, {}); }}};
  std::vector<std::vector<double>> costs(steps.size());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t step = 0; step < steps.size(); ++step)
      costs[step].push_back(drain(records, steps[step].second).cpu_seconds * 1e9 / records);
  }
  for (std::size_t step = 0; step < steps.size(); ++step) {
    std::ranges::sort(costs[step]);
    std::cout << steps[step].first << ": " << costs[step][rounds / 2] << " ns of CPU a record (median; "
              << costs[step].front() << " to " << costs[step].back() << ")\n";
  }
}

/// Answers each call 20 ms after it was made.
class SlowService {
 public:
  void ask(std::string value, millrace::Reply<std::string> reply) {
    const std::scoped_lock lock{mutex_};
    calls_.push_back({Clock::now() + 20ms, std::move(value), std::move(reply)});
    asked_.notify_one();
  }

 private:
  struct Call {
    Clock::time_point due;
    std::string value;
    millrace::Reply<std::string> reply;
  };

  void serve(const std::stop_token& stop) {
    for (std::unique_lock lock{mutex_}; asked_.wait(lock, stop, [&] { return !calls_.empty(); });
         lock.lock()) {
      Call call = std::move(calls_.front());
      calls_.pop_front();
      lock.unlock();
      std::this_thread::sleep_until(call.due);
      call.reply(stamped(std::move(call.value)));
    }
  }

  std::mutex mutex_;
  std::condition_variable_any asked_;
  std::deque<Call> calls_;
  std::jthread thread_{[this](const std::stop_token& stop) { serve(stop); }};
};

void measure_async() {
  constexpr int records = 100'000;
  SlowService service;
  const auto ask = [&](const std::string& value, const millrace::Reply<std::string>& reply) {
    service.ask(value, reply);
  };
  for (int round = 0; round < 3; ++round) {
    const Cost cost = drain(records, [&](const Text& in) { return in.map_async<std::string>(ask); });
    std::cout << "map_async: " << records / cost.seconds << " records a second, "
              << cost.cpu_seconds * 1e9 / records << " ns of CPU each\n";
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view which = argc == 2 ? argv[1] : "";
  if (which != "actors" && which != "async") {
    std::cerr << "usage: millrace-actor-bench actors|async\n";
    return 2;
  }
  which == "actors" ? compare_actors() : measure_async();
}
