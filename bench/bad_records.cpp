// usage: millrace-bad-record-bench
// What dead letters cost, in CPU time, on one partition of the embedded log.
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <iostream>
#include <print>

#include "millrace/millrace.hpp"

namespace {

constexpr int records = 400'000;
constexpr int rounds = 5;
constexpr std::size_t value_size = 100;

/// The first byte of every hundredth value.
enum class Fault : char { none = '.', unreadable = '?', refused = '!' };

struct Case {
  const char* name;
  bool dead_letters;
  Fault fault;
};

struct CheckingSerde : millrace::DefaultSerde<std::string> {
  static std::string read(std::string_view bytes) {
    if (bytes[0] == static_cast<char>(Fault::unreadable)) throw millrace::FormatError{"unreadable"};
    return std::string{bytes};
  }
};

void refuse_if_bad(const std::string& value) {
  if (value[0] == static_cast<char>(Fault::refused)) throw std::runtime_error{"refused"};
}

using Input = millrace::Stream<std::string, std::string>;

struct Job {
  const char* name;
  void (*build)(const Input& in);
};

void stateless(const Input& in) {
  in.peek([](const std::string& value) { refuse_if_bad(value); }).to("out");
}

auto sums(const Input& in) {
  return in.group_by_key().aggregate(std::int64_t{0}, [](const std::string& value, std::int64_t& total) {
    total += std::ssize(value);
    refuse_if_bad(value);
  });
}

void sum(const Input& in) { sums(in).to("out"); }

// A function sees the sums, so dead letters keep every update.
void sum_as_text(const Input& in) {
  sums(in).map_values([](std::int64_t total) { return std::to_string(total); }).to("out");
}

void regrouped_count(const Input& in) {
  const auto new_key = [](const std::string& key, const std::string& value) {
    refuse_if_bad(value);
    return key + "!";
  };
  in.group_by(new_key).count().to("out");
}

void load(const millrace::Settings& settings, Fault fault) {
  millrace::Topology unrelated{"loader"};
  unrelated.stream<std::string, std::string>("unused");
  millrace::Node loader{unrelated, settings};
  loader.start();
  millrace::RecordBuffer buffer;
  std::string value(value_size, '.');
  for (int number = 0; number < records; ++number) {
    value[0] = static_cast<char>(number % 100 == 0 ? fault : Fault::none);
    buffer.append({std::to_string(number % 997), value, number});
  }
  loader.write_bytes("in", buffer);
}

double cpu_nanoseconds_per_record(const Job& job, const Case& each) {
  const auto folder = std::filesystem::temp_directory_path() / ("millrace-bad-" + std::to_string(getpid()));
  millrace::Settings settings{.data_dir = folder, .partitions = 1, .log_level = millrace::Severity::error};
  load(settings, each.fault);
  if (each.dead_letters) settings.dead_letter_topic = "dead";
  millrace::Topology topology{"measured"};
  job.build(topology.stream<std::string, std::string>("in", {.value_serde = CheckingSerde{}}));
  millrace::Node node{topology, settings};
  const std::clock_t start = std::clock();
  node.start();
  node.wait_until_idle();
  const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  std::uint64_t letters = 0;
  for (const millrace::DroppedRecords& dropped : node.status().dropped) letters += dropped.count;
  node.stop();
  std::filesystem::remove_all(folder);
  if (letters != (each.fault == Fault::none ? 0 : records / 100))
    throw std::runtime_error{"a wrong count of letters"};
  return seconds * 1e9 / records;
}

}  // namespace

int main() try {
  const std::array<Case, 4> cases{{{"clean, dead letters off", false, Fault::none},
                                   {"clean, dead letters on", true, Fault::none},
                                   {"1 in 100 unreadable", true, Fault::unreadable},
                                   {"1 in 100 throws", true, Fault::refused}}};
  for (const Job& job : {Job{"stateless", stateless}, Job{"sum", sum}, Job{"sum as text", sum_as_text},
                         Job{"regrouped count", regrouped_count}}) {
    std::array<std::vector<double>, cases.size()> costs;
    for (int round = 0; round < rounds; ++round) {
      for (std::size_t i = 0; i < cases.size(); ++i)
        costs[i].push_back(cpu_nanoseconds_per_record(job, cases[i]));
    }
    for (std::vector<double>& each : costs) std::ranges::sort(each);
    const auto median = [&](std::size_t i) { return costs[i][rounds / 2]; };
    for (std::size_t i = 0; i < cases.size(); ++i) {
      std::println("{}, {}: {:.0f} ns of CPU a record ({:.0f} to {:.0f}); rate {:.2f} of off, {:.2f} of on",
                   job.name, cases[i].name, median(i), costs[i].front(), costs[i].back(),
                   median(0) / median(i), median(1) / median(i));
    }
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
