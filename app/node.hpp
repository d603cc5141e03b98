#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "millrace/app/settings.hpp"
#include "millrace/app/status.hpp"
#include "millrace/runtime/dsl/options.hpp"
#include "millrace/runtime/log/log_error.hpp"
#include "millrace/runtime/log/log_record.hpp"
#include "millrace/runtime/task/store_reader.hpp"
#include "millrace/runtime/task/versioned_reader.hpp"
#include "millrace/runtime/task/window_reader.hpp"

namespace millrace {

class Topology;

/// Where a subscription begins.
enum class From : std::uint8_t { end, beginning };

/// How far a standby's answer may trail its task.
struct Staleness {
  /// It holds all that was committed this long before it was read.
  std::chrono::milliseconds age{0};
  /// The changelog offsets that it knew it had yet to read.
  std::int64_t offsets = 0;
};

/// Given to a store's reader, it has the reader ask standbys, which answer while a task is busy, moving or
/// halted. It is called for each partition that is read. Where no standby answers the owner does, with no
/// staleness.
using FromStandby = std::function<void(const Staleness&)>;

/// Runs a topology inside a host program, alone or as one node of a cluster. It installs no signal handler or
/// global logger, and never ends the process. Every function is safe to call from any thread but those of
/// the topology's own functions. A node starts once; all but `subscribe` and `stop` throw Error unless it
/// runs.
class Node {
 public:
  /// Copies both. Throws SetupError for a topology or a setting that can't work.
  explicit Node(const Topology& topology, Settings settings = {});
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  /// Stops it first.
  ~Node();

  /// Returns once this node's share of the tasks is running or halted, or `stop` was called. If it throws,
  /// the node has stopped.
  void start();

  /// Hands its tasks to other nodes if there are any, commits, leaves, and releases its state folder. It
  /// waits for user functions only until `Settings::drain_timeout`.
  void stop();

  /// Whether `stop` returned while a user function was blocked. The node then keeps its threads and its state
  /// directory, and its destructor waits for that function; `std::_Exit` ends the process without waiting.
  [[nodiscard]] bool has_blocked_functions() const;

  /// Blocks until the node has stopped. Throws why, if no one asked it to.
  void wait();

  /// Returns once the record has committed. It goes to the partition that a sink would choose, and without a
  /// timestamp gets the wall clock's. After a LogError it may or may not have been written.
  template <class K, class V>
  void write(const std::string& topic, const Record<K, V>& record,
             const Serdes<K, V>& serdes = detail::default_options<Serdes<K, V>, K, V>()) {
    encode_and_write<K, V>(topic, {&record, 1}, serdes);
  }

  /// Writes all the records or none.
  template <class K, class V>
  void write_all(const std::string& topic, const std::vector<Record<K, V>>& records,
                 const Serdes<K, V>& serdes = detail::default_options<Serdes<K, V>, K, V>()) {
    encode_and_write<K, V>(topic, records, serdes);
  }

  /// Like `write_all`, for records that are serialised already. `window_bytes` is that of the key's serde.
  void write_bytes(const std::string& topic, const RecordBuffer& records, std::size_t window_bytes = 0);

  /// Calls `hear` with each of a topic's committed records, in order within a partition, on a thread of its
  /// own, until the node stops. If that throws, the subscription ends and `wait_until_idle` says why. One
  /// that is made before `start` misses nothing that this node writes.
  template <class K, class V>
  void subscribe(const std::string& topic, std::function<void(Record<K, V>)> hear, From from = From::end,
                 const Serdes<K, V>& serdes = detail::default_options<Serdes<K, V>, K, V>()) {
    const auto [keys, values] = detail::get_topic_serdes(serdes, topic_use(topic));
    subscribe_bytes(topic, from, [hear = std::move(hear), keys, values](std::span<const LogRecord> batch) {
      for (const LogRecord& bytes : batch) {
        Record<K, V> record{.timestamp = bytes.timestamp, .headers = decode_headers(bytes.headers)};
        keys.read_nullable(bytes.key, record.key);
        values.read_nullable(bytes.value, record.value);
        hear(std::move(record));
      }
    });
  }

  /// Like `subscribe`. The records' bytes last only during the call.
  void subscribe_bytes(const std::string& topic, From from,
                       std::function<void(std::span<const LogRecord>)> hear);

  /// Reads go to whichever node has the partition, and wait while its task restarts or moves. They throw
  /// HaltedError if it is halted, and Error after `Settings::timeout`.
  template <class K, class V>
  KeyValueReader<K, V> store(const std::string& name, FromStandby standby = {}) {
    return KeyValueReader<K, V>{access(name, std::move(standby))};
  }

  template <class K, class V>
  WindowReader<K, V> window_store(const std::string& name, FromStandby standby = {}) {
    return WindowReader<K, V>{access(name, std::move(standby))};
  }

  template <class K, class V>
  SessionReader<K, V> session_store(const std::string& name, FromStandby standby = {}) {
    return SessionReader<K, V>{access(name, std::move(standby))};
  }

  template <class K, class V>
  VersionedReader<K, V> versioned_store(const std::string& name, FromStandby standby = {}) {
    return VersionedReader<K, V>{access(name, std::move(standby))};
  }

  /// Returns once all input so far has gone through every stage, has committed, and has been heard by this
  /// node's subscribers. Throws HaltedError if a task is halted. A subscriber must not call it.
  void wait_until_idle();

  /// Of the whole cluster. Throws Error unless this node is running.
  [[nodiscard]] Status status();

  /// The dashboard's address, such as "http://127.0.0.1:41235". Empty unless `Settings::http` says to listen.
  [[nodiscard]] std::string http_url() const;

  /// For a serde's `on_topic`, with the node's schema registry. It may be called before `start`.
  [[nodiscard]] TopicUse topic_use(const std::string& topic) const;

 private:
  struct State;

  template <class K, class V>
  void encode_and_write(const std::string& topic, std::span<const Record<K, V>> records,
                        const Serdes<K, V>& serdes) {
    const auto [keys, values] = detail::get_topic_serdes(serdes, topic_use(topic));
    RecordBuffer buffer;
    std::string key;
    std::string value;
    for (const Record<K, V>& record : records) {
      buffer.append({keys.view_nullable(record.key, key), values.view_nullable(record.value, value),
                     record.timestamp, encode_headers(record.headers)});
    }
    write_bytes(topic, buffer, keys.window_bytes());
  }

  detail::StoreAccess access(const std::string& store, FromStandby standby);

  std::unique_ptr<State> state_;
};

/// Deletes the application's stores, repartition topics and positions, so that its next start is like its
/// first. Its input and output topics stay. Throws SetupError, having deleted nothing, while any node runs.
void reset_application(const Topology& topology, Settings settings = {});

}  // namespace millrace
