#include "job.hpp"

#include <fmt/core.h>

#include <millrace/runtime/log/embedded_log.hpp>
#include <millrace/runtime/log/read_to_end.hpp>
#include <random>

namespace width {
namespace {

using Numbers = millrace::DefaultSerde<Number>;

constexpr std::hash<std::string_view> hash_of;

struct Input {
  Input(const Events& events, Inputs inputs) {
    std::string value;
    for (const Event& event : events) {
      value.clear();
      Numbers::write(event.value, value);
      (event.is_right && inputs != Inputs::one ? right : left).append({event.key, value, event.time});
    }
  }

  millrace::RecordBuffer left;
  millrace::RecordBuffer right;
};

Outcome read_outcome(millrace::Log& log, Output output) {
  Outcome outcome;
  millrace::read_to_end(log, {"out", 0}, 0, [&](const millrace::RecordView& record) {
    const auto value = record.value ? std::optional{Numbers::read(*record.value)} : std::nullopt;
    if (output == Output::table) return outcome.set(record.key.value(), value);
    outcome.emit(record.key.value(), value.value());
  });
  return outcome;
}

Cost run(const Job& job, Size size) {
  const Events events = make_events(size);
  const Input input{events, job.inputs};
  const Folder folder;
  millrace::Topology topology{"width"};
  job.build(topology);
  millrace::Node node{topology, settings_in(folder, 1)};
  node.start();
  node.wait_until_idle();

  // A node can't write two topics at once, and a join's result depends on what it finds in both.
  const auto log = millrace::open_embedded_log(folder.path / "log.sqlite");
  const auto writer = log->open_writer("input");
  const auto deliver = [&](std::vector<millrace::Append> appends) {
    uncounted([&] { writer->commit(appends); });
    node.wait_until_idle();
  };
  const Cost cost = cost_of(size.records, [&] {
    const millrace::Append left{{"left", 0}, &input.left};
    const millrace::Append right{{"right", 0}, &input.right};
    if (job.inputs == Inputs::right_first) deliver({right});
    deliver(job.inputs == Inputs::two ? std::vector{left, right} : std::vector{left});
    node.stop();
  });

  Outcome expected;
  job.model(events, expected);
  check(expected.digest().first > 0, "the model has no output");
  check(read_outcome(*log, job.output).digest() == expected.digest(), "the output is not the model's");
  return cost;
}

}  // namespace

Key key_of(Number number) { return fmt::format("key-{:08}", number); }

Events make_events(Size size) {
  constexpr Timestamp first_time = 1'700'000'000'000;
  std::mt19937_64 random{1};
  const auto below = [&](Number bound) { return static_cast<Number>(random() >> 1) % bound; };
  Events events;
  events.reserve(size.records);
  for (Number number = 0; number < size.records; ++number)
    events.push_back({key_of(below(size.keys)), below(1000), first_time + number, number % 2 == 1});
  return events;
}

millrace::Settings settings_in(const Folder& folder, std::int32_t partitions) {
  return {.data_dir = folder.path, .partitions = partitions, .log_level = millrace::Severity::error};
}

void Outcome::add(std::size_t key_hash, Number value) {
  ++records_;
  hash_ += (key_hash | 1) * hash_of({reinterpret_cast<const char*>(&value), sizeof value});
}

void Outcome::emit(std::string_view key, Number value) { add(hash_of(key), value); }

void Outcome::set(std::string_view key, std::optional<Number> value) {
  updates_.push_back({hash_of(key), updates_.size(), value});
}

std::pair<std::size_t, std::size_t> Outcome::digest() {
  std::sort(updates_.begin(), updates_.end());
  for (std::size_t i = 0; i < updates_.size(); ++i) {
    const bool is_last = i + 1 == updates_.size() || updates_[i + 1].key_hash != updates_[i].key_hash;
    if (is_last && updates_[i].value) add(updates_[i].key_hash, *updates_[i].value);
  }
  updates_.clear();
  return {records_, hash_};
}

void add_job(Cases& cases, const std::string& name, const Job& job) {
  cases.push_back({name, "record", [job](Size size) { return run(job, size); }});
}

ByKey<Events> by_key(const Events& events) {
  ByKey<Events> groups;
  for (const Event& event : events) groups[event.key].push_back(event);
  return groups;
}

Stream stream_of(millrace::Topology& topology, const char* topic) {
  return topology.stream<Key, Number>(topic);
}

Table table_of(millrace::Topology& topology, const char* topic) { return topology.table<Key, Number>(topic); }

}  // namespace width
