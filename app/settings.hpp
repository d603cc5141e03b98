#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "millrace/actors/bad_record.hpp"
#include "millrace/cluster/network_settings.hpp"
#include "millrace/proto/diagnostics.hpp"
#include "millrace/proto/registry/settings.hpp"
#include "millrace/runtime/dsl/topics.hpp"

namespace millrace {

enum class Guarantee : std::uint8_t { exactly_once, at_least_once };

enum class LogFormat : std::uint8_t { text, json };

/// Where a node serves its health, metrics, status and dashboard.
struct HttpSettings {
  /// HOST:PORT, where port 0 is any free one, or "off". Empty means loopback for `run`, and off for a `Node`.
  std::string listen{};
  /// Requests must bring it. An address other than loopback needs one. Without it, only this process's user
  /// and root can read the API.
  std::string token{};
  /// PEM files, for TLS. Beyond loopback, the default is the node's certificate in `network.tls_dir`.
  std::string certificate_file{};
  std::string key_file{};
  /// Further names that browsers may use for this node.
  std::vector<std::string> allowed_hosts{};
  /// A second token, which authorizes only `/metrics`.
  std::string metrics_token{};
  /// HOST:PORT of a second server, which serves only the health probes, without TLS. Empty or "off" means
  /// none.
  std::string probe_listen{};
  /// Disables the default certificate, for use behind a proxy that terminates TLS.
  bool plaintext = false;
};

/// How a node runs. docs/configuration.md has each setting's flag.
struct Settings {
  /// Nodes with the same id and log are one cluster. Empty means the topology's name.
  std::string application_id{};
  /// Empty means the embedded log.
  std::string bootstrap_servers{};
  /// Refuses to run on the embedded log.
  bool require_broker = false;
  /// librdkafka's properties. `consumer.`, `producer.` or `admin.` before a name limits it to those clients;
  /// `topic.` marks a setting of the topics that the node makes.
  std::map<std::string, std::string> kafka{};
  /// At least once needs no transactions. The embedded log is always exact.
  Guarantee guarantee = Guarantee::exactly_once;
  RegistrySettings registry{};
  /// Holds the embedded log and, unless `state_dir` is set, a state folder for each node that runs at once.
  std::string data_dir = "millrace-data";
  /// This node's own. All in it can be rebuilt from the log.
  std::string state_dir{};

  /// For users' functions. 0 means one for each core, and at least 2.
  std::size_t threads = 0;
  /// In bytes, over batches, caches, RocksDB and Kafka's queues.
  std::size_t memory = std::size_t{1} << 30;
  /// Where a stream starts in a topic that the application has never read.
  Reset reset = Reset::earliest;
  /// Sends on every update of a table, instead of the last of each key in a commit.
  bool keep_every_update = false;
  /// Lets Millrace's error messages quote the record values that a serde rejects. It applies to the whole
  /// process.
  bool show_values_in_errors = false;
  /// A timestamp further than this past the wall clock moves no clock.
  std::chrono::milliseconds future_tolerance = std::chrono::hours{1};

  /// Makes missing topics on Kafka. On the embedded log they are always made.
  bool create_topics = false;
  /// Of the users' topics that it makes.
  std::int32_t partitions = 4;
  /// Of all the topics that it makes. -1 means the Kafka cluster's default.
  std::int32_t replication_factor = -1;
  /// Topics to use in place of the names that the topology gives.
  std::map<std::string, std::string> bindings{};
  /// How often the node looks for new partitions, and for new topics that match a pattern.
  std::chrono::milliseconds pattern_poll = std::chrono::seconds{5};
  /// The stores and repartitions whose content is deleted if, and only if, it does not fit the topology.
  std::vector<std::string> drop_state{};
  /// Lets `drop_state` and a reset delete repartition records that no task has processed.
  bool discard_unread = false;

  /// Takes the records that can't be read, processed or written. Empty means that they halt their tasks.
  /// Tables then coalesce fewer updates: see docs/bad-records.md.
  std::string dead_letter_topic{};
  /// Chooses which of them go there. Empty means all.
  BadRecordHandler on_bad_record{};
  /// A failed task's first rest. Each failure in a row triples it.
  std::chrono::milliseconds retry_back_off{100};
  /// Handles SIGSEGV, SIGABRT and their kin, to halt a task whose operator keeps crashing the process. `run`
  /// always does. One node in a process may.
  bool catch_crashes = false;
  /// Tries again the tasks that were halted for crashing the process.
  bool retry_crashed = false;
  /// How long a query or a write waits for a task or a writer that is restarting or moving.
  std::chrono::milliseconds timeout = std::chrono::seconds{30};

  NetworkSettings network{};
  /// For people. Empty means the host's name and the process id.
  std::string node_name{};
  /// This node's share of the tasks, relative to the others'. 0 means its number of threads.
  std::uint32_t capacity = 0;
  /// Standbys go to other racks than their tasks, where there are any.
  std::string rack{};
  /// Copies of each stateful task's state on other nodes. The coordinating node's value counts.
  std::size_t standbys = 1;
  /// How long `stop` goes on working while other nodes warm this one's tasks.
  std::chrono::milliseconds drain_timeout = std::chrono::seconds{20};

  HttpSettings http{};

  /// Receives every line of the log, free of control characters. Empty means standard error.
  Diagnostics diagnostics{};
  /// Less severe lines are left out.
  Severity log_level = Severity::info;
  /// How lines are written to standard error.
  LogFormat log_format = LogFormat::text;
};

/// `defaults`, overridden by a properties file and then by the `MILLRACE_` environment. Throws SetupError.
Settings read_settings(const std::string& path, Settings defaults = {});

}  // namespace millrace
