#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "millrace/runtime/log/log.hpp"

namespace millrace::command {

/// Writes records to a topic in order, in bounded memory. It commits on a thread of its own while the caller
/// prepares more. Used by one thread at a time. After a commit has failed, `send` and `finish` throw its
/// error.
class TopicWriter {
 public:
  /// `on_failure` is called from the committing thread, to wake a caller that waits for input.
  TopicWriter(Log& log, TopicInfo topic, std::function<void()> on_failure = {});
  TopicWriter(const TopicWriter&) = delete;
  TopicWriter& operator=(const TopicWriter&) = delete;
  /// What was not finished may be lost.
  ~TopicWriter();

  /// Without a partition, a key chooses one as in Java, and records without keys stay together until `send`.
  /// Without a timestamp it gets the present. Throws FormatError for a record that the topic would refuse.
  void add(RecordView record, std::optional<std::int32_t> partition = {});

  /// Passes the added records on to be committed. It waits only while too many are ahead of them.
  void send();

  /// Returns once all records are committed.
  void finish();

  [[nodiscard]] std::uint64_t committed();

 private:
  struct Part {
    std::int32_t partition;
    RecordBuffer records;
  };

  void commit_until_stopped(Log& log);
  void commit(Writer& writer, const std::vector<Part>& parts) const;

  TopicInfo topic_;
  std::function<void()> on_failure_;
  std::vector<RecordBuffer> added_;
  std::size_t added_cost_ = 0;
  std::int32_t keyless_partition_;
  Timestamp now_ = no_time;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Part> waiting_;
  std::size_t waiting_cost_ = 0;
  std::uint64_t sent_ = 0;
  std::uint64_t committed_ = 0;
  std::exception_ptr failure_;
  bool stopped_ = false;
  std::thread committer_;
};

}  // namespace millrace::command
