#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "millrace/app/node.hpp"
#include "millrace/runtime/dsl/topology.hpp"
#include "millrace/runtime/log/log.hpp"
#include "tests/cluster/rig/process.hpp"

namespace rig {

using Pair = std::pair<std::string, std::string>;
using Pairs = std::vector<Pair>;

/// Polls until the condition holds; false if it never does.
bool eventually(const std::function<bool()>& condition,
                std::chrono::milliseconds patience = std::chrono::seconds{30});

/// The text of the Error that the call throws, or nothing.
std::string error_of(const std::function<void()>& call);

inline bool contains(const std::string& text, const std::string& part) { return text.contains(part); }

/// "k0" to "v0" and so on, with ten keys in all.
Pairs numbered(int from, int until);

/// One application's log, folder and names. The log is Kafka if MILLRACE_TEST_LOG is "kafka", and else
/// embedded.
class Rig {
 public:
  Rig();
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;
  ~Rig();

  /// For a node with this name, which is also that of its state folder. It logs to `said`.
  millrace::Settings settings(const std::string& name = "a");
  std::unique_ptr<millrace::Node> start(const millrace::Topology& topology, const std::string& name);
  /// The same for a cluster-job process.
  [[nodiscard]] std::vector<std::string> command(const std::string& job, const std::string& name) const;
  [[nodiscard]] std::unique_ptr<Process> launch(const std::string& job, const std::string& name,
                                                const std::vector<std::string>& flags = {}) const;

  /// Topics are named without the id.
  [[nodiscard]] std::string topic(const std::string& name) const { return id + "-" + name; }
  void create(const std::string& name, std::int32_t partitions = 2);
  void produce(const std::string& name, const Pairs& records);
  /// All committed records, sorted.
  [[nodiscard]] Pairs read(const std::string& name) const;
  /// In order within each partition.
  void scan(const std::string& name, const std::function<void(const millrace::LogRecord&)>& visit) const;
  [[nodiscard]] std::vector<millrace::TopicPartition> partitions(const std::string& name) const;

  /// How many logged lines hold the text.
  std::size_t said(const std::string& text);

  std::string id;
  std::filesystem::path folder;
  std::string broker;
  std::unique_ptr<millrace::Log> log;

 private:
  std::unique_ptr<millrace::Writer> writer_;
  std::map<std::string, std::vector<millrace::TopicPartition>> written_;
  std::mutex mutex_;
  std::vector<std::string> lines_;
};

Pairs sorted(Pairs pairs);

}  // namespace rig
