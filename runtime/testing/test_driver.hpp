#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "millrace/actors/bad_record.hpp"
#include "millrace/runtime/dsl/topology.hpp"
#include "millrace/runtime/task/store_reader.hpp"
#include "millrace/runtime/task/versioned_reader.hpp"
#include "millrace/runtime/task/window_reader.hpp"

namespace millrace {

struct TestOptions {
  /// Of every topic that `topics` does not name.
  std::int32_t partitions = 1;
  std::map<std::string, std::int32_t> topics{};
  /// As in `Settings`.
  bool keep_every_update = false;
  /// As in `Settings`. The driver's calls then take the topics' names.
  Bindings bindings{};
  /// Where the manual wall clock starts.
  Timestamp wall_time = 0;
  /// As in production, a timestamp over an hour past the wall clock moves no clock.
  bool guard_against_future = false;
  /// How long, in real time, a call waits for the next answer to an asynchronous step or an actor before it
  /// throws. With 0 it returns at once, so that the test can give the answers, or `advance` to a timeout.
  std::chrono::milliseconds patience = std::chrono::seconds{10};
  /// As in `Settings`.
  std::string dead_letter_topic{};
  BadRecordHandler on_bad_record{};

  // These change only how the records of different tasks interleave, and which updates are coalesced.

  /// The most records that a task takes at once.
  std::size_t batch_records = 2048;
  /// Any but 0 shuffles the order in which actors run, the same way each time.
  std::uint64_t schedule_seed = 0;
  /// Any but 0 runs the actors on this many threads.
  std::size_t threads = 0;
  /// If set, stores are kept in RocksDB in this folder, which is left behind.
  std::string state_folder{};
  /// Any but 0 is the memory budget. A tiny one makes operators read their state back from the stores.
  std::size_t memory_bytes = 0;
};

/// Runs a topology's real actors on an in-memory log, with a manual clock. Nothing happens between calls. An
/// operator's exception comes out of the call as an Error that names the operator and the record. Use it from
/// one thread.
class TestDriver {
 public:
  /// Copies both, and starts the tasks. Throws SetupError for a topology that can't run.
  explicit TestDriver(const Topology& topology, const TestOptions& options = {});
  TestDriver(const TestDriver&) = delete;
  TestDriver& operator=(const TestDriver&) = delete;
  ~TestDriver();

  /// Writes a record, and runs until all that follows from it is committed.
  template <class K, class V>
  void write(const std::string& topic, const Record<K, V>& record,
             const Serdes<K, V>& serdes = detail::default_options<Serdes<K, V>, K, V>()) {
    enqueue(topic, record, serdes);
    run();
  }

  /// Holds a record back for the next `run`, which finds all that were enqueued in their topics at once. A
  /// record without a timestamp gets the wall clock's. Its key goes to the partition that a sink would
  /// choose. Throws SetupError if there is no such topic.
  template <class K, class V>
  void enqueue(const std::string& topic, const Record<K, V>& record,
               const Serdes<K, V>& serdes = detail::default_options<Serdes<K, V>, K, V>()) {
    const auto [keys, values] = detail::get_topic_serdes(serdes, topic_use(topic));
    std::string key;
    std::string value;
    enqueue_bytes(topic,
                  {keys.view_nullable(record.key, key), values.view_nullable(record.value, value),
                   record.timestamp, encode_headers(record.headers)},
                  keys.window_bytes());
  }

  /// Writes what was enqueued, global tables' records first, and runs until all that follows is committed.
  void run();

  /// The topic's records since the last call, one partition after another, or those of one partition.
  template <class K, class V>
  std::vector<Record<K, V>> read(const std::string& topic,
                                 const Serdes<K, V>& serdes = detail::default_options<Serdes<K, V>, K, V>(),
                                 std::optional<std::int32_t> partition = {}) {
    const Serdes<K, V> readers = detail::get_topic_serdes(serdes, topic_use(topic));
    std::vector<Record<K, V>> records;
    read_bytes(topic, partition, [&](const RecordView& bytes) {
      Record<K, V>& record = records.emplace_back();
      readers.key_serde.read_nullable(bytes.key, record.key);
      readers.value_serde.read_nullable(bytes.value, record.value);
      record.timestamp = bytes.timestamp;
      record.headers = decode_headers(bytes.headers);
    });
    return records;
  }

  /// Moves the wall clock in one step, and runs what that makes due.
  void advance(std::chrono::milliseconds span);

  /// Ends every task, and starts it again with new operators. Their state comes from the local stores and the
  /// changelogs' tails or, without `keep_local_state`, from the changelogs alone.
  void restart(bool keep_local_state = true);

  /// Restarts as a new version of the program would, but without a node's checks that its state still fits.
  void restart(const Topology& topology);

  // Each throws SetupError unless the store is of that kind, and has those types.

  template <class K, class V>
  KeyValueReader<K, V> store(const std::string& name) {
    return KeyValueReader<K, V>{access(name)};
  }

  template <class K, class V>
  WindowReader<K, V> window_store(const std::string& name) {
    return WindowReader<K, V>{access(name)};
  }

  template <class K, class V>
  SessionReader<K, V> session_store(const std::string& name) {
    return SessionReader<K, V>{access(name)};
  }

  template <class K, class V>
  VersionedReader<K, V> versioned_store(const std::string& name) {
    return VersionedReader<K, V>{access(name)};
  }

  /// How many records have been dropped for this reason.
  [[nodiscard]] std::uint64_t dropped(DropReason reason) const;

  /// The names of all topics, internal ones included.
  [[nodiscard]] std::vector<std::string> topics() const;

  /// For a serde's `on_topic`. The driver has a schema registry in memory.
  [[nodiscard]] TopicUse topic_use(const std::string& topic) const;

 private:
  struct State;

  void enqueue_bytes(const std::string& topic, RecordView record, std::size_t window_bytes);
  void read_bytes(const std::string& topic, std::optional<std::int32_t> partition,
                  const std::function<void(const RecordView&)>& visit);
  detail::StoreAccess access(const std::string& store);

  std::unique_ptr<State> state_;
};

}  // namespace millrace
