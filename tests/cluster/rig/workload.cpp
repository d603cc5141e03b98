#include "tests/cluster/rig/workload.hpp"

#include <random>

namespace rig {
namespace {

using namespace std::chrono_literals;

constexpr int users = 200;
constexpr int words = 1000;
constexpr auto interval = 20ms;

std::string user(std::size_t number) { return "u" + std::to_string(number % users); }
std::string region(std::size_t number) { return "r" + std::to_string(number % users % 7); }

}  // namespace

Workload::Workload(Rig& rig, std::int32_t partitions, int lines_per_second) : rig_(rig) {
  for (const char* topic : {"in", "other", "out", "counts"}) rig.create(topic, partitions);
  Pairs table;
  for (int number = 0; number < users; ++number) table.emplace_back(user(number), region(number));
  rig.produce("other", table);
  feeder_ = std::thread{[this, lines_per_second] {
    try {
      feed(lines_per_second);
    } catch (const millrace::Error& error) {
      failure_ = std::string{"the input could not be written: "} + error.what();
    }
  }};
}

void Workload::feed(int lines_per_second) {
  std::mt19937 random{1};
  for (auto due = std::chrono::steady_clock::now(); !stopping_;) {
    std::this_thread::sleep_until(due += interval);
    Pairs batch;
    for (int line = 0; line < lines_per_second * interval / 1s; ++line) {
      const std::size_t number = joined_.size();
      const std::string word = "w" + std::to_string(random() % words);
      // One word is the line's own, so that the state grows.
      const std::string own = "n_" + std::to_string(number);
      const std::string text = user(number).append(" ").append(word).append(" ").append(own);
      for (const std::string& each : {user(number), word, own}) ++counts_[each];
      joined_.emplace_back(user(number), region(number) + " " + text);
      batch.emplace_back(std::to_string(number), text);
    }
    rig_.produce("in", batch);
  }
}

void Workload::stop() {
  stopping_ = true;
  if (feeder_.joinable()) feeder_.join();
}

std::string Workload::difference() const {
  const Pairs joined = rig_.read("out");
  if (joined != sorted(joined_))
    return "the join gave " + std::to_string(joined.size()) + " records, not the expected " +
           std::to_string(joined_.size());
  std::map<std::string, std::int64_t> counts;
  rig_.scan("counts", [&](const millrace::LogRecord& record) {
    counts[std::string{*record.key}] = millrace::DefaultSerde<std::int64_t>::read(*record.value);
  });
  return counts == counts_ ? "" : "the word counts are wrong";
}

std::string Workload::finish() {
  stop();
  if (!failure_.empty()) return failure_;
  if (joined_.empty()) return "there was no input";
  eventually([&] {
    std::this_thread::sleep_for(200ms);
    return difference().empty();
  });
  // A repeat may still be on its way.
  std::this_thread::sleep_for(300ms);
  return difference();
}

}  // namespace rig
