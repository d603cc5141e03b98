#include "millrace/runtime/task/global_table_copy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "millrace/runtime/log/rules.hpp"
#include "millrace/runtime/log/truncation_error.hpp"
#include "millrace/runtime/task/global_bad_records.hpp"
#include "millrace/runtime/task/shard_age.hpp"
#include "millrace/runtime/task/state_writer.hpp"
#include "millrace/state/global_versions.hpp"

namespace millrace::detail {
namespace {

constexpr std::size_t global_poll_bytes = 4 << 20;
constexpr std::size_t global_poll_records = 65536;
constexpr std::chrono::hours global_expiry_interval{1};
constexpr SpaceTag global_positions_space = 1;

std::string make_global_position_key(std::int32_t partition) {
  std::string key(1, global_positions_space);
  append_big_endian(key, partition);
  return key;
}

}  // namespace

GlobalTopicSnapshot GlobalTopicSnapshot::fetch(const Environment& environment, const std::string& topic) {
  const std::optional<TopicInfo> info = environment.log->find_topic(topic);
  if (!info) throw SetupError{fmt::format("the topic '{}' does not exist", topic)};
  GlobalTopicSnapshot snapshot{.topic = *info};
  if (info->id != environment.layout->topics.at(topic).id) return snapshot;
  const std::vector<TopicPartition> partitions = environment.layout->partitions_of(topic);
  snapshot.starts = environment.log->starts(partitions);
  snapshot.requested_at = environment.schedulers.io->steady_time();
  snapshot.ends = environment.log->ends(partitions, End::stable);
  return snapshot;
}

Converter make_global_converter(const Environment& environment, const GlobalSpec& spec, bool is_key) {
  const auto& forms = is_key ? spec.forms.key : spec.forms.value;
  if (!forms) return {};
  return forms->converter(Form::topic, Form::stored, {.registry = environment.registry, .is_key = is_key});
}

GlobalTableCopy::GlobalTableCopy(const Services& services, const GlobalSpec& spec,
                                 GlobalTopicSnapshot snapshot, bool must_wipe, std::function<void()> wake)
    : services_(services),
      spec_(spec),
      clock_(*services.environment.schedulers.io),
      snapshot_(std::move(snapshot)),
      wake_(std::move(wake)),
      next_expiry_(snapshot_.requested_at + global_expiry_interval) {
  const Environment& environment = services_.environment;
  const TopicInfo& topic = snapshot_.topic;
  Backend& backend = spec_.store.in_memory ? *environment.memory : *environment.disk;
  rows_ =
      std::make_shared<GlobalRows>(topic.name,
                                   backend.shard("global " + spec_.store.name, 0,
                                                 spec_.forms.key ? topic.id + spec_.store.format : topic.id),
                                   services_.caches);
  start_partitions();
  if (must_wipe || !resume_partitions()) {
    rows_->shard->wipe();
    start_partitions();
  }
  for (Partition& partition : partitions_) {
    partition.deadline.observe_end(partition.target, snapshot_.requested_at);
    publish_position(partition);
  }
}

void GlobalTableCopy::start_partitions() {
  partitions_.clear();
  for (std::size_t index = 0; const Offset start : snapshot_.starts) {
    partitions_.push_back(
        {.name = {spec_.topic, static_cast<std::int32_t>(index)},
         .position = {start},
         .start = start,
         .target = snapshot_.ends[index],
         .deadline = {start, snapshot_.requested_at, get_delete_retention_ms(snapshot_.topic)}});
    ++index;
  }
}

// False if the shard can't be brought up to date.
bool GlobalTableCopy::resume_partitions() {
  const Shard& shard = *rows_->shard;
  const Timestamp now = clock_.wall_time();
  const std::int64_t retention_ms = get_delete_retention_ms(snapshot_.topic);
  std::string row;
  for (Partition& partition : partitions_) {
    if (!shard.get(make_global_position_key(partition.name.partition), row)) continue;
    ByteReader reader{decode_row(row).bytes.value_or("")};
    const auto offset = reader.big_endian<Offset>();
    const auto start = reader.rest().empty() ? 0 : reader.big_endian<Offset>();
    partition.position = {offset, reader.rest().empty() ? no_leader_epoch : reader.big_endian<LeaderEpoch>()};
    if (start != partition.start || offset > partition.target) return false;
    Micros complete_at = snapshot_.requested_at;
    if (offset < partition.target) {
      if (may_have_missed_deletes(shard, now, retention_ms)) return false;
      complete_at -= get_shard_age(shard, now);
    }
    partition.deadline = {offset, complete_at, retention_ms};
  }
  return true;
}

void GlobalTableCopy::observe(GlobalTopicSnapshot snapshot) {
  if (snapshot.topic.id != snapshot_.topic.id || snapshot.requested_at < snapshot_.requested_at) return;
  snapshot_ = std::move(snapshot);
  for (std::size_t index = 0; Partition& partition : partitions_) {
    if (snapshot_.starts[index] > partition.start) {
      throw ReloadRequired{fmt::format("the records of {} before offset {} were deleted",
                                       name_of(partition.name), snapshot_.starts[index])};
    }
    partition.deadline.set_retention_ms(get_delete_retention_ms(snapshot_.topic));
    partition.deadline.observe_end(snapshot_.ends[index++], snapshot_.requested_at);
  }
}

bool GlobalTableCopy::read_batch() {
  bool has_more = false;
  for (Partition& partition : partitions_) {
    try {
      has_more |= read_partition(partition);
    } catch (const TruncationError& error) {
      throw ReloadRequired{error.what()};
    } catch (const Unavailable&) {
      partition.reader.reset();  // the records of its last poll were not written
      throw;
    }
  }
  is_loaded_ = is_loaded_ || get_lag() == 0;
  return has_more;
}

bool GlobalTableCopy::read_partition(Partition& partition) {
  if (!partition.reader)
    partition.reader = services_.environment.log->resume_reader(partition.name, partition.position, wake_);
  const std::span<const LogRecord> records = partition.reader->poll(global_poll_records, global_poll_bytes);
  const Offset offset = partition.reader->position();
  if (offset == partition.position.offset) return false;

  TombstoneDeadline deadline = partition.deadline;
  if (!deadline.advance(offset, records.size(), clock_.steady_time())) {
    throw ReloadRequired{
        fmt::format("{} was not read within its delete.retention.ms={}, so compaction may "
                    "have removed tombstones (raise that setting if this recurs)",
                    name_of(partition.name), deadline.get_retention_ms())};
  }
  const LogPosition end{offset, partition.reader->get_leader_epoch(offset)};
  write_records(partition, records, end);
  partition.position = end;
  partition.deadline = deadline;
  publish_position(partition);
  services_.state_writer.send(&StateWriter::flush_soon);
  return !records.empty();
}

void GlobalTableCopy::write_records(const Partition& partition, std::span<const LogRecord> records,
                                    LogPosition end) {
  Shard& shard = *rows_->shard;
  const Timestamp now = clock_.wall_time();
  const std::int32_t number = partition.name.partition;
  RecordBuffer changes;
  EpochWriter out{changes, now, std::numeric_limits<std::size_t>::max(), spec_.store.name};
  GlobalVersionWriter versions{shard, out, partitions_.size() > 1, now};
  if (is_loaded_ && clock_.steady_time() >= next_expiry_) {
    next_expiry_ = clock_.steady_time() + global_expiry_interval;
    versions.expire_tombstones(shifted(now, -get_delete_retention_ms(snapshot_.topic)));
  }

  const Converter convert_key = make_global_converter(services_.environment, spec_, true);
  std::uint64_t keyless_count = 0;
  std::string key;
  for (const LogRecord& record : records) {
    if (!record.key) {
      ++keyless_count;
    } else if (convert_key && try_convert_key(convert_key, *record.key, key)) {
      store_unreadable_record(out, number, record);
      ++unreadable_count_;
    } else {
      versions.add_version(convert_key ? key : *record.key,
                           {number, record.offset, record.timestamp, record.value});
    }
  }

  std::string position;
  append_big_endian(position, end.offset);
  append_big_endian(position, partition.start);
  append_big_endian(position, end.leader_epoch);
  out.put(make_global_position_key(number), {position});
  write_dated(shard, {&changes}, shard.offset() + (end.offset - partition.position.offset), get_date());
  if (records.size() > keyless_count) ++rows_->version;
  if (keyless_count == 0) return;
  services_.environment.board->with([&](TaskFacts& facts) {
    facts.dropped[{"global table " + spec_.store.name, DropReason::null_key}] += keyless_count;
  });
}

// Users' timestamps say nothing of when a record was written, so the date comes from the deadlines.
Timestamp GlobalTableCopy::get_date() const {
  std::int64_t lag_ms = 0;
  for (const Partition& partition : partitions_)
    lag_ms = std::max(lag_ms, partition.deadline.get_lag_ms(clock_.steady_time()));
  return clock_.wall_time() - lag_ms;
}

void GlobalTableCopy::publish_position(const Partition& partition) const {
  services_.environment.board->with(
      [&](TaskFacts& facts) { facts.committed[partition.name] = partition.position.offset; });
}

std::int64_t GlobalTableCopy::get_lag() const {
  std::int64_t sum = 0;
  for (const Partition& partition : partitions_) {
    const bool is_validated = partition.reader && !partition.reader->is_validating();
    sum += std::max<Offset>(is_validated ? 0 : 1, partition.target - partition.position.offset);
  }
  return sum;
}

}  // namespace millrace::detail
