#include "millrace/app/command/topic_writer.hpp"

#include <fmt/core.h>

#include <random>
#include <utility>

#include "millrace/proto/system_time.hpp"

namespace millrace::command {
namespace {

/// What a record takes in librdkafka's queue, beside its bytes.
constexpr std::size_t record_overhead = 200;
constexpr std::size_t most_added = std::size_t{4} << 20;
constexpr std::size_t most_waiting = std::size_t{16} << 20;

std::uint64_t random_number() {
  std::random_device device;
  return std::uniform_int_distribution<std::uint64_t>{}(device);
}

}  // namespace

TopicWriter::TopicWriter(Log& log, TopicInfo topic, std::function<void()> on_failure)
    : topic_(std::move(topic)),
      on_failure_(std::move(on_failure)),
      added_(topic_.partitions),
      keyless_partition_(static_cast<std::int32_t>(random_number() % added_.size())),
      committer_([this, &log] { commit_until_stopped(log); }) {}

TopicWriter::~TopicWriter() {
  {
    const std::scoped_lock lock{mutex_};
    stopped_ = true;
  }
  changed_.notify_all();
  committer_.join();
}

void TopicWriter::add(RecordView record, std::optional<std::int32_t> partition) {
  if (record.payload_size() > topic_.max_record_bytes) {
    throw FormatError{fmt::format("it has {} bytes, and the topic '{}' takes {} at most",
                                  record.payload_size(), topic_.name, topic_.max_record_bytes)};
  }
  if (!record.key && topic_.needs_keys)
    throw FormatError{fmt::format("the topic '{}' is compacted, so its records need keys", topic_.name)};
  if (!partition) partition = record.key ? partition_for(*record.key, topic_.partitions) : keyless_partition_;
  if (*partition < 0 || *partition >= topic_.partitions)
    throw FormatError{fmt::format("the topic '{}' has no partition {}", topic_.name, *partition)};
  if (added_cost_ == 0) now_ = detail::system_time();
  if (record.timestamp == no_time) record.timestamp = now_;
  added_[*partition].append(record);
  added_cost_ += record.payload_size() + record_overhead;
  if (added_cost_ >= most_added) send();
}

void TopicWriter::send() {
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [&] { return failure_ || waiting_cost_ < most_waiting; });
  if (failure_) std::rethrow_exception(failure_);
  if (added_cost_ == 0) return;
  for (std::int32_t partition = 0; partition < topic_.partitions; ++partition) {
    sent_ += added_[partition].count();
    if (!added_[partition].empty()) waiting_.push_back({partition, std::move(added_[partition])});
  }
  waiting_cost_ += std::exchange(added_cost_, 0);
  keyless_partition_ = (keyless_partition_ + 1) % topic_.partitions;
  changed_.notify_all();
}

void TopicWriter::finish() {
  send();
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [&] { return failure_ || committed_ == sent_; });
  if (failure_) std::rethrow_exception(failure_);
}

std::uint64_t TopicWriter::committed() {
  const std::scoped_lock lock{mutex_};
  return committed_;
}

void TopicWriter::commit_until_stopped(Log& log) {
  try {
    const auto writer = log.open_writer(fmt::format("millrace-command-{:016x}", random_number()));
    std::unique_lock lock{mutex_};
    while (true) {
      changed_.wait(lock, [&] { return stopped_ || !waiting_.empty(); });
      if (stopped_) return;
      const std::vector<Part> parts = std::exchange(waiting_, {});
      const std::uint64_t sent = sent_;
      waiting_cost_ = 0;
      changed_.notify_all();
      lock.unlock();
      commit(*writer, parts);
      lock.lock();
      committed_ = sent;
      changed_.notify_all();
    }
  } catch (...) {
    const std::scoped_lock lock{mutex_};
    failure_ = std::current_exception();
    changed_.notify_all();
    if (on_failure_) on_failure_();
  }
}

void TopicWriter::commit(Writer& writer, const std::vector<Part>& parts) const {
  std::vector<Append> appends;
  appends.reserve(parts.size());
  for (const Part& part : parts) appends.push_back({{topic_.name, part.partition}, &part.records});
  writer.commit(appends);
}

}  // namespace millrace::command
