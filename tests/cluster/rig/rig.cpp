#include "tests/cluster/rig/rig.hpp"

#include <algorithm>
#include <iostream>
#include <thread>

#include "millrace/cluster/control_state.hpp"
#include "millrace/runtime/log/embedded_log.hpp"
#include "millrace/runtime/log/kafka_log.hpp"
#include "millrace/runtime/log/read_to_end.hpp"

namespace rig {

using namespace millrace;

namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

bool eventually(const std::function<bool()>& condition, std::chrono::milliseconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds{20});
  }
  return true;
}

std::string error_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

Pairs numbered(int from, int until) {
  Pairs pairs;
  for (int number = from; number < until; ++number)
    pairs.emplace_back("k" + std::to_string(number % 10), "v" + std::to_string(number));
  return pairs;
}

Pairs sorted(Pairs pairs) {
  std::ranges::sort(pairs);
  return pairs;
}

Rig::Rig()
    : id("t" + detail::random_name().substr(8)),
      folder(std::filesystem::temp_directory_path() / ("millrace-" + id)) {
  if (variable("MILLRACE_TEST_LOG") == "kafka") {
    broker = variable("MILLRACE_TEST_BROKER");
    if (broker.empty()) throw std::runtime_error{"set MILLRACE_TEST_BROKER to a Kafka broker's address"};
  }
  std::filesystem::create_directories(folder);
  log = broker.empty() ? open_embedded_log(folder / "log.sqlite")
                       : open_kafka_log({.bootstrap_servers = broker});
}

Rig::~Rig() {
  writer_.reset();
  std::vector<std::string> names = log->topic_names();
  std::erase_if(names, [&](const std::string& name) { return !name.starts_with(id); });
  if (!names.empty()) log->remove(names);
  log.reset();
  if (variable("MILLRACE_TEST_VERBOSE").empty()) std::filesystem::remove_all(folder);
}

Settings Rig::settings(const std::string& name) {
  Settings settings{
      .bootstrap_servers = broker, .data_dir = folder, .state_dir = folder / name, .threads = 2};
  settings.create_topics = true;
  settings.partitions = 2;
  settings.retry_back_off = std::chrono::milliseconds{2};
  settings.node_name = name;
  settings.diagnostics = [this, name](Severity /*severity*/, std::string_view line) {
    const std::scoped_lock lock{mutex_};
    lines_.emplace_back(line);
    if (!variable("MILLRACE_TEST_VERBOSE").empty()) std::cerr << name << ": " << line << '\n';
  };
  return settings;
}

std::unique_ptr<Node> Rig::start(const Topology& topology, const std::string& name) {
  auto node = std::make_unique<Node>(topology, settings(name));
  node->start();
  return node;
}

std::vector<std::string> Rig::command(const std::string& job, const std::string& name) const {
  const std::filesystem::path program =
      std::filesystem::read_symlink("/proc/self/exe").parent_path() / "cluster-job";
  std::vector<std::string> words{program,       job,           id,           "--node-name", name,
                                 "--state-dir", folder / name, "--data-dir", folder};
  if (!broker.empty()) words.insert(words.end(), {"--bootstrap-servers", broker, "--create-topics"});
  return words;
}

std::unique_ptr<Process> Rig::launch(const std::string& job, const std::string& name,
                                     const std::vector<std::string>& flags) const {
  std::vector<std::string> words = command(job, name);
  words.insert(words.end(), flags.begin(), flags.end());
  return std::make_unique<Process>(words, folder / name);
}

void Rig::create(const std::string& name, std::int32_t partitions) {
  // It may remember an earlier topic of this name.
  writer_.reset();
  written_.erase(name);
  const TopicSpec spec{topic(name), partitions};
  log->create({&spec, 1});
}

std::vector<TopicPartition> Rig::partitions(const std::string& name) const {
  const std::string full = topic(name);
  std::vector<TopicPartition> all(log->find_topic(full).value().partitions);
  for (std::size_t index = 0; index < all.size(); ++index)
    all[index] = {full, static_cast<std::int32_t>(index)};
  return all;
}

void Rig::produce(const std::string& name, const Pairs& records) {
  if (!writer_) writer_ = log->open_writer(id + "-rig");
  std::vector<TopicPartition>& all = written_[name];
  if (all.empty()) all = partitions(name);
  const auto now = std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds{1};
  std::map<std::int32_t, RecordBuffer> buffers;
  for (const auto& [key, value] : records)
    buffers[partition_for(key, static_cast<std::int32_t>(all.size()))].append({key, value, now});
  std::vector<Append> appends;
  appends.reserve(buffers.size());
  for (const auto& [partition, buffer] : buffers) appends.push_back({all[partition], &buffer});
  writer_->commit(appends);
}

void Rig::scan(const std::string& name, const std::function<void(const LogRecord&)>& visit) const {
  for (const TopicPartition& partition : partitions(name)) read_to_end(*log, partition, 0, visit);
}

Pairs Rig::read(const std::string& name) const {
  Pairs pairs;
  scan(name, [&](const LogRecord& record) {
    pairs.emplace_back(record.key.value_or("null"), record.value.value_or("null"));
  });
  return sorted(std::move(pairs));
}

std::size_t Rig::said(const std::string& text) {
  const std::scoped_lock lock{mutex_};
  return std::ranges::count_if(lines_, [&](const std::string& line) { return contains(line, text); });
}

}  // namespace rig
