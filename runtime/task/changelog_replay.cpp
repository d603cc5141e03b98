#include "millrace/runtime/task/changelog_replay.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "millrace/runtime/log/rules.hpp"
#include "millrace/runtime/log/truncation_error.hpp"
#include "millrace/runtime/task/shard_age.hpp"

namespace millrace::detail {
namespace {

// What a shard allocates to put a batch in order.
constexpr std::size_t sorting_bytes_per_row = 112;
constexpr std::size_t changelog_poll_bytes = 1 << 20;
constexpr std::size_t changelog_poll_records = 4096;
constexpr int max_missed_changelog_deadlines = 3;

// A shard that its own task wrote ends before the marker of the last commit.
bool is_shard_complete(const Changelog& changelog, const Log& log) {
  const Offset lag = changelog.target - changelog.shard->offset();
  return lag == 0 || (lag == 1 && log.has_commit_markers());
}

void wipe_shard(const Environment& environment, const Changelog& changelog, std::string_view reason) {
  environment.diagnostics(Severity::warning,
                          fmt::format("the local copy of store '{}' is rebuilt, since {} {}", changelog.store,
                                      name_of(changelog.partition), reason));
  changelog.shard->wipe();
}

std::string describe_changelog_truncation(Offset offset) {
  return fmt::format("may have been truncated before offset {}", offset);
}

std::string describe_missed_tombstones(std::int64_t retention_ms) {
  return fmt::format("may have lost tombstones that it lacks (delete.retention.ms={})", retention_ms);
}

/// Wipes the shard unless it can be resumed, and starts its deadline. The target dates from `requested_at`.
void prepare_shard(const Environment& environment, Changelog& changelog, std::int64_t retention_ms,
                   Micros requested_at) {
  const Shard& shard = *changelog.shard;
  const Timestamp now = environment.schedulers.io->wall_time();
  Micros complete_at = requested_at;
  if (shard.offset() > 0 && !is_shard_complete(changelog, *environment.log)) {
    if (shard.offset() > changelog.target) {
      wipe_shard(environment, changelog, describe_changelog_truncation(shard.offset()));
    } else if (shard.offset() < changelog.start) {
      wipe_shard(environment, changelog, fmt::format("now starts at offset {}", changelog.start));
    } else if (may_have_missed_deletes(shard, now, retention_ms)) {
      wipe_shard(environment, changelog, describe_missed_tombstones(retention_ms));
    } else {
      complete_at -= get_shard_age(shard, now);
    }
  }
  changelog.deadline = {std::max(shard.offset(), changelog.start), complete_at, retention_ms};
  changelog.deadline.observe_end(changelog.target, requested_at);
}

}  // namespace

std::vector<std::vector<Changelog>> open_changelogs(const Environment& environment,
                                                    const std::vector<TaskId>& tasks) {
  const Layout& layout = *environment.layout;
  std::vector<std::vector<Changelog>> all;
  std::vector<TopicPartition> partitions;
  std::map<std::string, std::int64_t> retentions_ms;
  for (const TaskId& task : tasks) {
    std::vector<Changelog>& changelogs = all.emplace_back();
    for (const std::string& store : layout.plan->stages[layout.stage_of(task)].stores) {
      const TopicInfo& topic = layout.topics.at(layout.changelog_topic(store));
      Backend& backend = layout.plan->stores.at(store).in_memory ? *environment.memory : *environment.disk;
      changelogs.push_back({store, partitions.emplace_back(TopicPartition{topic.name, task.partition}),
                            backend.shard(topic.name, task.partition, topic.id)});
      retentions_ms[topic.name] = get_delete_retention_ms(topic);
    }
  }
  if (partitions.empty()) return all;

  // The setting may have changed since the layout was made.
  std::vector<std::string> topics;
  topics.reserve(retentions_ms.size());
  for (const auto& [topic, retention_ms] : retentions_ms) topics.push_back(topic);
  for (const std::optional<TopicInfo>& topic : environment.log->describe(topics)) {
    if (topic) retentions_ms[topic->name] = get_delete_retention_ms(*topic);
  }

  const std::vector<Offset> starts = environment.log->starts(partitions);
  const Micros requested_at = environment.schedulers.io->steady_time();
  const std::vector<Offset> ends = environment.log->ends(partitions, End::written);
  for (std::size_t next = 0; std::vector<Changelog>& changelogs : all) {
    for (Changelog& changelog : changelogs) {
      changelog.start = starts[next];
      changelog.target = ends[next++];
      prepare_shard(environment, changelog, retentions_ms.at(changelog.partition.topic), requested_at);
    }
  }
  return all;
}

ChangelogReplay::ChangelogReplay(const Environment& environment, Changelog opened, std::function<void()> wake)
    : changelog(std::move(opened)), environment_(&environment), wake_(std::move(wake)) {
  open_reader();
}

void ChangelogReplay::open_reader() {
  const LogPosition position = get_shard_position(*changelog.shard);
  reader_.reset();
  reader_ = environment_->log->resume_reader(
      changelog.partition, position.offset < changelog.start ? LogPosition{changelog.start} : position,
      wake_);
}

ChangelogReplay::Progress ChangelogReplay::replay_batch(RecordBuffer& batch, std::size_t bytes,
                                                        Offset hold_below) {
  const Progress progress = fill_batch(batch, bytes);
  const Offset position = reader_->position();
  if (progress == Progress::drained && position < hold_below) return progress;
  Shard& shard = *changelog.shard;
  if (progress != Progress::restarted && position > shard.offset()) {
    const Scheduler& clock = *environment_->schedulers.io;
    const Timestamp now = clock.wall_time();
    const Timestamp date =
        std::max(now - changelog.deadline.get_lag_ms(clock.steady_time()), get_batch_date(batch, now));
    write_dated(shard, {&batch}, position, date, reader_->get_leader_epoch(position));
  }
  if (progress != Progress::restarted && position >= changelog.target) missed_deadline_count_ = 0;
  batch.clear();
  return progress;
}

ChangelogReplay::Progress ChangelogReplay::fill_batch(RecordBuffer& batch, std::size_t bytes) try {
  const auto get_weight = [&] { return batch.bytes().size() + (batch.count() * sorting_bytes_per_row); };
  while (get_weight() < bytes) {
    const auto records =
        reader_->poll(changelog_poll_records, std::min(changelog_poll_bytes, bytes - get_weight()));
    if (!changelog.deadline.advance(reader_->position(), records.size(),
                                    environment_->schedulers.io->steady_time())) {
      const std::int64_t retention_ms = changelog.deadline.get_retention_ms();
      restart(describe_missed_tombstones(retention_ms));
      if (++missed_deadline_count_ < max_missed_changelog_deadlines) return Progress::restarted;
      throw SetupError{
          fmt::format("{} takes longer to read than its delete.retention.ms={}, so deleted rows "
                      "could return: raise that setting",
                      name_of(changelog.partition), retention_ms)};
    }
    if (records.empty()) return Progress::drained;
    for (const LogRecord& record : records) batch.append(record);
  }
  return Progress::has_more;
} catch (const TruncationError&) {
  restart(describe_changelog_truncation(reader_->position()));
  return Progress::restarted;
}

void ChangelogReplay::restart(const std::string& reason) {
  wipe_shard(*environment_, changelog, reason);
  const Micros requested_at = environment_->schedulers.io->steady_time();
  changelog.start = environment_->log->starts({&changelog.partition, 1}).front();
  changelog.target = environment_->log->ends({&changelog.partition, 1}, End::written).front();
  prepare_shard(*environment_, changelog, changelog.deadline.get_retention_ms(), requested_at);
  open_reader();
}

std::int64_t ChangelogReplay::get_lag() const {
  return std::max<Offset>(reader_->is_validating() ? 1 : 0, changelog.target - reader_->position());
}

}  // namespace millrace::detail
