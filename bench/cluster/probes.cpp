#include "bench/cluster/probes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>

namespace campaign {
namespace {

using namespace std::chrono_literals;

constexpr auto interval = 20ms;
constexpr auto patience = 10min;

void require(bool done, const std::string& what) {
  if (!done) throw std::runtime_error{what};
}

}  // namespace

Probes::Probes(rig::Rig& rig, std::int32_t partitions)
    : rig_(rig), keys_(partitions), heard_(partitions), waits_(partitions) {
  for (const char* topic : {"in", "other", "out"}) rig.create(topic, partitions);
  for (int number = 0; std::ranges::count(keys_, "") > 0; ++number) {
    const std::string key = fmt::format("probe-{}", number);
    keys_[millrace::partition_for(key, partitions)] = key;
  }
  sender_ = std::thread{&Probes::guarded, this, &Probes::send};
  listener_ = std::thread{&Probes::guarded, this, &Probes::listen};
}

Probes::~Probes() {
  stopping_ = true;
  sender_.join();
  listener_.join();
}

void Probes::guarded(void (Probes::*work)()) {
  try {
    (this->*work)();
  } catch (const std::exception& error) {
    const std::scoped_lock lock{mutex_};
    fault_ = error.what();
  }
}

void Probes::send() {
  while (!stopping_) {
    std::unique_lock lock{mutex_};
    const auto now = sent_.emplace_back(Clock::now());
    rig::Pairs batch = std::exchange(extra_, {});
    for (const std::string& key : keys_) batch.emplace_back(key, std::to_string(sent_.size()));
    lock.unlock();
    rig_.produce("in", batch);
    std::this_thread::sleep_until(now + interval);
  }
}

void Probes::listen() {
  std::vector<std::unique_ptr<millrace::Reader>> readers;
  for (const auto& partition : rig_.partitions("out"))
    readers.push_back(rig_.log->open_reader(partition, 0, [] {}));
  while (!stopping_) {
    std::this_thread::sleep_for(3ms);
    for (std::size_t partition = 0; partition < readers.size(); ++partition) {
      for (const auto& record : readers[partition]->poll(10'000, std::size_t{8} << 20))
        hear(record, partition);
    }
  }
}

void Probes::hear(const millrace::LogRecord& record, std::size_t partition) {
  const std::string_view output = *record.value;
  const std::string count{output.substr(0, output.find(' '))};
  const std::string_view value = output.substr(count.size() + 1);
  const std::scoped_lock lock{mutex_};
  if (record.key != keys_[partition]) {
    touched_ += value == "again" ? 1 : 0;
    return require(count == (value == "again" ? "2" : "1"),
                   fmt::format("{} was counted {} times", *record.key, count));
  }
  const std::size_t number = std::stoul(count);
  require(count == value && number > heard_[partition],
          fmt::format("partition {} gave '{}'", partition, output));
  waits_[partition] = std::max(waits_[partition], (Clock::now() - sent_[heard_[partition]]) / 1ms);
  heard_[partition] = number;
}

void Probes::enqueue(rig::Pairs records) {
  for (;; std::this_thread::sleep_for(2ms)) {
    const std::scoped_lock lock{mutex_};
    require(fault_.empty(), fault_);
    if (!extra_.empty()) continue;
    extra_ = std::move(records);
    return;
  }
}

void Probes::add_state(std::size_t megabytes) {
  constexpr std::size_t batch_records = 4000;
  std::mt19937_64 random{1};
  for (const std::size_t wanted = megabytes * 1000; state_keys_ < wanted;) {
    rig::Pairs batch;
    while (batch.size() < batch_records && state_keys_ < wanted) {
      std::string value(1000, ' ');
      std::ranges::generate(value, [&] { return static_cast<char>('0' + random() % 64); });
      batch.emplace_back(fmt::format("state-{}", state_keys_++), std::move(value));
    }
    enqueue(std::move(batch));
  }
  enqueue({});
  longest_waits();
}

std::vector<std::int64_t> Probes::longest_waits() {
  std::unique_lock lock{mutex_};
  const std::size_t sent = std::max<std::size_t>(sent_.size(), 1);
  lock.unlock();
  const auto has_come_out = [&] {
    const std::scoped_lock guard{mutex_};
    require(fault_.empty(), fault_);
    return std::ranges::min(heard_) >= sent;
  };
  require(rig::eventually(has_come_out, patience), "the output has stopped");
  lock.lock();
  return std::exchange(waits_, std::vector<std::int64_t>(waits_.size()));
}

void Probes::verify() {
  rig::Pairs sample;
  for (std::size_t key = 0; key < state_keys_; key += 100)
    sample.emplace_back(fmt::format("state-{}", key), "again");
  enqueue(sample);
  enqueue({});
  std::this_thread::sleep_for(2 * interval);
  longest_waits();
  const auto all_touched = [&] {
    const std::scoped_lock lock{mutex_};
    require(fault_.empty(), fault_);
    return touched_ == sample.size();
  };
  require(rig::eventually(all_touched), "some keys gave no answer");
}

}  // namespace campaign
