#include "millrace/app/command/topic_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>
#include <limits>
#include <list>
#include <mutex>
#include <set>
#include <utility>

#include "millrace/runtime/log/rules.hpp"

namespace millrace::command {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr Offset endless = std::numeric_limits<Offset>::max();
constexpr auto patience = 30s;
constexpr auto partition_poll = 10s;
constexpr std::size_t poll_records = 4096;
constexpr std::size_t poll_bytes = std::size_t{1} << 20;

struct Stretch {
  TopicPartition partition;
  Offset from = 0;
  Offset end = endless;
  /// Records at its start that are not wanted.
  std::uint64_t skip = 0;
};

/// Reads several stretches at once.
class Cursors {
 public:
  explicit Cursors(Log& log) : log_(log) {}

  void open(const Stretch& stretch) {
    if (stretch.from >= stretch.end) return;
    cursors_.push_back({stretch, log_.open_reader(stretch.partition, stretch.from, [this] {
                          const std::scoped_lock lock{mutex_};
                          woken_ = true;
                          changed_.notify_one();
                        })});
  }

  /// Polls each, or waits a little if none has anything. False once all have ended or `visit` says so.
  bool step(const RecordsVisitor& visit) {
    bool moved = false;
    for (auto& [stretch, reader] : cursors_) {
      const Offset before = reader->position();
      std::span<const LogRecord> records = reader->poll(poll_records, poll_bytes);
      moved |= reader->position() != before;
      records = {records.begin(), std::ranges::lower_bound(records, stretch.end, {}, &LogRecord::offset)};
      const std::size_t skipped = std::min<std::uint64_t>(stretch.skip, records.size());
      stretch.skip -= skipped;
      if (skipped < records.size() && !visit(stretch.partition.partition, records.subspan(skipped)))
        return false;
    }
    cursors_.remove_if([](const Cursor& cursor) { return cursor.reader->position() >= cursor.stretch.end; });
    if (cursors_.empty()) return false;
    moved ? static_cast<void>(deadline_ = Clock::now() + patience) : wait();
    return true;
  }

 private:
  struct Cursor {
    Stretch stretch;
    std::unique_ptr<Reader> reader;
  };

  void wait() {
    const auto& [stretch, reader] = cursors_.front();
    if (stretch.end != endless && Clock::now() > deadline_) {
      throw LogError{fmt::format("{} has given nothing for {} s at offset {} of {}", log_.description(),
                                 patience.count(), reader->position(), detail::name_of(stretch.partition))};
    }
    std::unique_lock lock{mutex_};
    changed_.wait_for(lock, 100ms, [&] { return std::exchange(woken_, false); });
  }

  Log& log_;
  Clock::time_point deadline_ = Clock::now() + patience;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool woken_ = false;
  std::list<Cursor> cursors_;
};

/// Transactions' markers, aborted records and compaction leave gaps between offsets, so it counts the records
/// in ever longer stretches before the end.
void keep_last(Log& log, std::vector<Stretch>& stretches, std::uint64_t wanted) {
  std::vector<Stretch> whole = stretches;
  std::vector<std::uint64_t> counts(stretches.size());
  for (Stretch& stretch : stretches) stretch.from = stretch.end;
  for (auto span = static_cast<Offset>(std::min<std::uint64_t>(wanted, endless / 4) + 64);;
       span = std::min(span, endless / 4) * 4) {
    Cursors cursors{log};
    bool searching = false;
    for (std::size_t at = 0; at < stretches.size(); ++at) {
      Stretch& stretch = stretches[at];
      if (counts[at] >= wanted || stretch.from == whole[at].from) continue;
      const Offset from = std::max(whole[at].from, stretch.from - span);
      cursors.open({stretch.partition, from, std::exchange(stretch.from, from)});
      searching = true;
    }
    if (!searching) break;
    while (cursors.step([&](std::int32_t partition, std::span<const LogRecord> records) {
      const auto found = std::ranges::lower_bound(
          stretches, partition, {}, [](const Stretch& each) { return each.partition.partition; });
      counts[found - stretches.begin()] += records.size();
      return true;
    })) {
    }
  }
  for (std::size_t at = 0; at < stretches.size(); ++at)
    stretches[at].skip = counts[at] - std::min(counts[at], wanted);
}

/// Ordered by partition.
std::vector<Stretch> stretches_of(Log& log, const TopicInfo& topic, const ReadRange& range) {
  std::set<std::int32_t> numbers{range.partitions.begin(), range.partitions.end()};
  for (std::int32_t number = 0; range.partitions.empty() && number < topic.partitions; ++number)
    numbers.insert(number);
  std::vector<TopicPartition> partitions;
  for (const std::int32_t number : numbers) {
    partitions.push_back({topic.name, number});
    if (number >= topic.partitions) detail::throw_missing(partitions.back());
  }
  const auto starts = log.starts(partitions);
  const auto ends = log.ends(partitions, End::stable);
  std::vector<Stretch> stretches;
  stretches.reserve(partitions.size());
  for (std::size_t at = 0; at < partitions.size(); ++at)
    stretches.push_back(
        {partitions[at], std::min(std::max(starts[at], range.offset.value_or(0)), ends[at]), ends[at]});
  if (range.last) keep_last(log, stretches, *range.last);
  return stretches;
}

/// Returns the number of partitions that are now read.
std::int32_t open_new_partitions(Log& log, const std::string& topic, std::int32_t known, Cursors& cursors) {
  std::optional<TopicInfo> now;
  try {
    now = log.find_topic(topic);
  } catch (const LogError&) {
    // The readers outlast an outage, and the client logs it.
    return known;
  }
  if (!now) detail::throw_missing({topic, 0});
  for (; known < now->partitions; ++known) cursors.open({{topic, known}});
  return known;
}

}  // namespace

void read_topic(Log& log, const TopicInfo& topic, const ReadRange& range, const RecordsVisitor& visit,
                const std::function<bool()>& stopped) {
  Cursors cursors{log};
  for (Stretch& stretch : stretches_of(log, topic, range)) {
    if (range.follow) stretch.end = endless;
    cursors.open(stretch);
  }
  std::int32_t known = topic.partitions;
  for (auto next_look = Clock::now() + partition_poll; cursors.step(visit) && !(stopped && stopped());) {
    if (!range.follow || !range.partitions.empty() || Clock::now() < next_look) continue;
    known = open_new_partitions(log, topic.name, known, cursors);
    next_look = Clock::now() + partition_poll;
  }
}

}  // namespace millrace::command
