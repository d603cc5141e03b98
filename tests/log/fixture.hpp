#pragma once

#include <boost/test/unit_test.hpp>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <random>
#include <utility>

#include "millrace/runtime/log/embedded_log.hpp"
#include "millrace/runtime/log/kafka_log.hpp"
#include "millrace/runtime/log/read_to_end.hpp"

namespace millrace::log_test {

using Strings = std::vector<std::string>;
using TextRecord = Record<std::string, std::string>;

inline std::string unique_name() {
  std::random_device random;
  return "log-test-" + std::to_string(random()) + std::to_string(random());
}

inline std::string broker() {
  const char* address = std::getenv("MILLRACE_TEST_BROKER");
  BOOST_REQUIRE_MESSAGE(address != nullptr, "set MILLRACE_TEST_BROKER to a Kafka broker's address");
  return address;
}

inline auto mentions(const std::string& text) {
  return [text](const std::exception& error) {
    BOOST_TEST_INFO(error.what());
    return std::string_view{error.what()}.contains(text);
  };
}

inline RecordBuffer buffer_of(const Strings& values) {
  RecordBuffer buffer;
  for (const std::string& value : values) buffer.append({.key = "key", .value = value, .timestamp = 1000});
  return buffer;
}

/// Returns the end that the commit reports.
inline Offset commit(Writer& writer, const TopicPartition& to, const RecordBuffer& records) {
  Append append{.to = to, .records = &records, .wants_end = true};
  writer.commit({&append, 1});
  return append.end;
}

inline Offset commit(Writer& writer, const TopicPartition& to, std::initializer_list<std::string> values) {
  return commit(writer, to, buffer_of(values));
}

class Flag {
 public:
  void raise() {
    const std::scoped_lock lock{mutex_};
    raised_ = true;
    changed_.notify_one();
  }

  /// False if it was not raised in time.
  bool lower(std::chrono::seconds patience = {}) {
    std::unique_lock lock{mutex_};
    return changed_.wait_for(lock, patience, [&] { return std::exchange(raised_, false); });
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  bool raised_ = false;
};

/// A reader that polls again only when it is woken, so that a lost wake fails the test.
struct Follower {
  Follower(Log& log, const TopicPartition& partition, Offset from)
      : reader(log.open_reader(partition, from, [this] { woken.raise(); })) {}

  void wait() { BOOST_REQUIRE_MESSAGE(woken.lower(std::chrono::seconds{30}), "the reader was not woken"); }

  Strings read_until(Offset end, std::size_t max_records = 1000, std::size_t max_bytes = 1 << 20) {
    Strings values;
    while (reader->position() < end) {
      const auto records = reader->poll(max_records, max_bytes);
      for (const LogRecord& record : records) values.emplace_back(record.value.value_or("null"));
      largest_poll = std::max(largest_poll, records.size());
      if (records.empty() && reader->position() < end) wait();
    }
    return values;
  }

  Flag woken;
  std::unique_ptr<Reader> reader;
  std::size_t largest_poll = 0;
};

struct Folder {
  Folder() { std::filesystem::create_directory(path); }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() { std::filesystem::remove_all(path); }

  std::filesystem::path path = std::filesystem::temp_directory_path() / unique_name();
  std::filesystem::path file = path / "log.db";
};

/// A log, and topics in it that last as long as the test.
struct LogFixture {
  explicit LogFixture(std::unique_ptr<Log> log) : log(std::move(log)) {}
  LogFixture(const LogFixture&) = delete;
  LogFixture& operator=(const LogFixture&) = delete;
  ~LogFixture() { log->remove(topics); }

  TopicPartition make_topic(Cleanup cleanup = Cleanup::trim, std::int32_t partitions = 1) {
    const TopicSpec spec{topics.emplace_back(unique_name()), partitions, cleanup};
    log->create({&spec, 1});
    return {spec.name, 0};
  }

  std::optional<TopicInfo> describe(const std::string& name) const { return log->describe({&name, 1}).at(0); }
  Offset start(const TopicPartition& partition) const { return log->starts({&partition, 1}).at(0); }
  Offset end(const TopicPartition& partition, End end = End::stable) const {
    return log->ends({&partition, 1}, end).at(0);
  }

  void trim(const TopicPartition& partition, Offset offset) const {
    const PartitionOffset before{partition, offset};
    log->trim({&before, 1});
  }

  Strings values(const TopicPartition& partition) const {
    Strings values;
    read_to_end(*log, partition, 0,
                [&](const LogRecord& record) { values.emplace_back(record.value.value_or("null")); });
    return values;
  }

  std::unique_ptr<Log> log;
  Strings topics;
};

struct InMemory : LogFixture {
  InMemory() : LogFixture(open_memory_log()) {}
};

struct InFile : Folder, LogFixture {
  InFile() : LogFixture(open_embedded_log(file)) {}
};

struct OnKafka : LogFixture {
  OnKafka() : LogFixture(open_kafka_log({.bootstrap_servers = broker()})) {}
};

}  // namespace millrace::log_test
