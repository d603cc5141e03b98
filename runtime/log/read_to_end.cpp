#include "millrace/runtime/log/read_to_end.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <utility>

#include "millrace/runtime/log/rules.hpp"

namespace millrace {
namespace {

// Longer than Kafka's default transaction timeout and the broker's sweep for expired transactions together.
constexpr std::chrono::seconds patience{90};
constexpr std::size_t poll_records = 4096;
constexpr std::size_t poll_bytes = std::size_t{1} << 20;

}  // namespace

Offset read_to_end(Log& log, const TopicPartition& partition, Offset from,
                   const std::function<void(const LogRecord&)>& visit, End which) {
  const Offset start = log.starts({&partition, 1}).front();
  const Offset end = log.ends({&partition, 1}, which).front();
  from = std::max(from, start);
  if (from > end) detail::throw_gap(partition, from, start, end);
  read_range(log, partition, from, end, visit);
  return end;
}

void read_range(Log& log, const TopicPartition& partition, Offset from, Offset end,
                const std::function<void(const LogRecord&)>& visit) {
  if (from >= end) return;

  std::mutex mutex;
  std::condition_variable changed;
  bool woken = false;
  const auto reader = log.open_reader(partition, from, [&] {
    const std::scoped_lock lock{mutex};
    woken = true;
    changed.notify_one();
  });

  auto deadline = std::chrono::steady_clock::now() + patience;
  while (reader->position() < end) {
    const Offset before = reader->position();
    for (const LogRecord& record : reader->poll(poll_records, poll_bytes)) {
      if (record.offset < end) visit(record);
    }
    if (reader->position() != before) {
      deadline = std::chrono::steady_clock::now() + patience;
      continue;
    }
    std::unique_lock lock{mutex};
    if (changed.wait_for(lock, std::chrono::seconds{1}, [&] { return std::exchange(woken, false); }))
      continue;
    lock.unlock();
    log.starts({&partition, 1});  // a reader only waits for a log that is away or being closed; this throws
    if (std::chrono::steady_clock::now() > deadline) {
      throw LogError{
          fmt::format("waited {} s at offset {} of {}, which ends at {}: a transaction is still open there, "
                      "or {} is not answering",
                      patience.count(), before, detail::name_of(partition), end, log.description())};
    }
  }
}

}  // namespace millrace
