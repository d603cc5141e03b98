#include "millrace/app/subscription.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "millrace/actors/actor.hpp"

namespace millrace::detail {
namespace {

/// Unlike a LogError from the subscriber's own function, it leaves no record unheard.
struct LogTrouble : LogError {
  using LogError::LogError;
};

std::span<const LogRecord> poll(Reader& reader) try {
  constexpr std::size_t poll_records = 2048;
  constexpr std::size_t poll_bytes = std::size_t{1} << 20;
  return reader.poll(poll_records, poll_bytes);
} catch (const LogError& error) {
  throw LogTrouble{error.what()};
}

}  // namespace

void Subscription::start(std::shared_ptr<Log> log, std::int32_t partitions, Diagnostics diagnostics,
                         std::chrono::milliseconds partition_poll) {
  grow_to(*log, partitions, from_);
  thread_ = std::thread{[this, log = std::move(log), diagnostics = std::move(diagnostics), partition_poll] {
    listen(*log, diagnostics, partition_poll);
  }};
}

void Subscription::grow_to(Log& log, std::int32_t partitions, From from) {
  std::vector<TopicPartition> added;
  for (auto partition = static_cast<std::int32_t>(partitions_.size()); partition < partitions; ++partition)
    added.push_back({topic_, partition});
  if (added.empty()) return;
  const std::vector<Offset> offsets = from == From::end ? log.ends(added, End::stable) : log.starts(added);
  const std::scoped_lock lock{mutex_};
  partitions_.insert(partitions_.end(), added.begin(), added.end());
  heard_.insert(heard_.end(), offsets.begin(), offsets.end());
}

void Subscription::look_for_partitions(Log& log, const Diagnostics& diagnostics) {
  try {
    if (const auto topic = log.find_topic(topic_)) grow_to(log, topic->partitions, From::beginning);
  } catch (const LogError& error) {
    diagnostics(Severity::debug, error.what());
  }
}

std::vector<TopicPartition> Subscription::partitions() {
  const std::scoped_lock lock{mutex_};
  return partitions_;
}

void Subscription::stop() {
  stopping_ = true;
  wake();
  if (thread_id_ == std::this_thread::get_id()) return;
  const std::scoped_lock lock{join_mutex_};
  if (thread_.joinable()) thread_.join();
  thread_id_ = std::thread::id{};
}

bool Subscription::has_heard(std::span<const Offset> ends) {
  const std::scoped_lock lock{mutex_};
  if (failure_) std::rethrow_exception(failure_);
  return std::ranges::equal(std::span{heard_}.first(ends.size()), ends, std::greater_equal{});
}

void Subscription::listen(Log& log, const Diagnostics& diagnostics,
                          std::chrono::milliseconds partition_poll) {
  using Clock = std::chrono::steady_clock;
  thread_id_ = std::this_thread::get_id();
  try {
    std::vector<std::unique_ptr<Reader>> readers;
    for (auto next_look = Clock::now() + partition_poll; !stopping_;) {
      if (Clock::now() >= next_look) {
        look_for_partitions(log, diagnostics);
        next_look = Clock::now() + partition_poll;
      }
      for (std::size_t next = readers.size(); next < partitions_.size(); ++next)
        readers.push_back(log.open_reader(partitions_[next], heard_[next], [this] { wake(); }));
      auto wake_at = next_look;
      try {
        if (hear_once(readers)) continue;
      } catch (const LogTrouble& trouble) {
        diagnostics(Severity::warning,
                    fmt::format("the subscription to '{}' waits: {}", topic_, trouble.what()));
        wake_at = Clock::now() + std::chrono::seconds{1};
      }
      std::unique_lock lock{mutex_};
      changed_.wait_until(lock, wake_at, [&] { return std::exchange(woken_, false); });
    }
  } catch (...) {
    const std::string what =
        fmt::format("the subscription to '{}' has ended: {}", topic_, current_exception_text());
    if (!stopping_) diagnostics(Severity::error, what);
    const std::scoped_lock lock{mutex_};
    failure_ = std::make_exception_ptr(Error{what});
  }
}

bool Subscription::hear_once(std::span<const std::unique_ptr<Reader>> readers) {
  bool heard_any = false;
  for (std::size_t partition = 0; partition < readers.size() && !stopping_; ++partition) {
    const auto records = poll(*readers[partition]);
    if (!records.empty()) hear_(records);
    heard_any = heard_any || !records.empty();
    const Offset position = readers[partition]->position();
    const std::scoped_lock lock{mutex_};
    heard_[partition] = position;
  }
  return heard_any;
}

void Subscription::wake() {
  const std::scoped_lock lock{mutex_};
  woken_ = true;
  changed_.notify_one();
}

}  // namespace millrace::detail
