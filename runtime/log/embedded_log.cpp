#include "millrace/runtime/log/embedded_log.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "millrace/proto/record_limits.hpp"
#include "millrace/proto/system_time.hpp"
#include "millrace/runtime/log/embedded/compactor.hpp"
#include "millrace/runtime/log/embedded/offsets.hpp"
#include "millrace/runtime/log/embedded/readers.hpp"
#include "millrace/runtime/log/embedded/retention.hpp"
#include "millrace/runtime/log/rules.hpp"

namespace millrace {
namespace detail {
namespace {

class EmbeddedLog final : public Log {
 public:
  EmbeddedLog() : description_("the log in memory"), clock_([] { return Timestamp{0}; }) {}

  EmbeddedLog(const std::filesystem::path& file, ExpiryClock clock, bool is_read_only)
      : description_(fmt::format("the embedded log '{}'", file.string())),
        clock_(std::move(clock)),
        database_(file, is_read_only) {
    // What expired while nobody was writing goes now, and not under the feet of the first reader.
    if (!is_read_only) database_.write([&](Sqlite& sql) { expire(sql, clock_()); });
  }

  [[nodiscard]] std::string description() const override { return description_; }

  std::vector<std::string> topic_names() override {
    std::vector<std::string> names;
    database_.read([&](Sqlite& sql) { names = list_topics(sql); });
    return names;
  }

  std::vector<std::optional<TopicInfo>> describe(std::span<const std::string> names) override {
    std::vector<std::optional<TopicInfo>> topics;
    database_.read([&](Sqlite& sql) {
      for (const std::string& name : names) {
        auto& topic = topics.emplace_back();
        const std::optional<TopicRow> row = find_topic_row(sql, name);
        if (!row) continue;
        topic = TopicInfo{name, row->id, row->partitions, row->cleanup, max_record_bytes(name)};
        topic->needs_keys = topic->cleanup == Cleanup::compact;
      }
    });
    return topics;
  }

  void create(std::span<const TopicSpec> topics) override {
    database_.write([&](Sqlite& sql) {
      for (const TopicSpec& topic : topics) {
        check_topic_spec(topic);
        if (find_topic_row(sql, topic.name)) continue;
        for (std::int32_t number = 0; number < topic.partitions; ++number)
          insert_partition(sql, {{topic.name, number}});
        // A file's ids are random, so that local state never mistakes a new file's topic for an old file's.
        Query id = sql.query("SELECT iif(?, hex(randomblob(16)), 'memory-' || last_insert_rowid())",
                             std::int64_t{database_.lock_file() != nullptr ? 1 : 0});
        id.next();
        insert_topic(sql, {topic, std::string{id.bytes(0)}});
      }
    });
  }

  void remove(std::span<const std::string> names) override {
    database_.write([&](Sqlite& sql) {
      for (const std::string& name : names) {
        sql.run("DELETE FROM batches WHERE partition_id IN (SELECT id FROM partitions WHERE topic = ?)",
                name);
        sql.run("DELETE FROM partitions WHERE topic = ?", name);
        sql.run("DELETE FROM topics WHERE name = ?", name);
        // The offsets of an application that is deleted must not hold back retention.
        sql.run("DELETE FROM consumer_groups WHERE name || ? = ?", own_topic("", "control"), name);
      }
      sql.run("PRAGMA incremental_vacuum");
    });
    readers_.wake_changed();
  }

  std::vector<Offset> starts(std::span<const TopicPartition> partitions) override {
    return offsets(partitions, &PartitionRow::start);
  }

  std::vector<Offset> ends(std::span<const TopicPartition> partitions, End /*end*/) override {
    return offsets(partitions, &PartitionRow::end);
  }

  std::vector<Offset> offsets_at(std::span<const TopicPartition> partitions, Timestamp time) override {
    std::vector<Offset> found;
    for (const TopicPartition& partition : partitions)
      database_.read([&](Sqlite& sql) { found.push_back(offset_at(sql, partition, time)); });
    return found;
  }

  std::unique_ptr<Reader> open_reader(const TopicPartition& partition, Offset from,
                                      std::function<void()> wake) override {
    return readers_.open(partition, from, std::move(wake));
  }

  std::unique_ptr<Writer> open_writer(const std::string& id) override {
    std::int64_t epoch = 0;
    database_.write([&](Sqlite& sql) {
      sql.run("REPLACE INTO writers(id) VALUES(?)", id);
      epoch = sql.number("SELECT last_insert_rowid()");
    });
    return std::make_unique<EpochWriter>(*this, id, epoch);
  }

  void fence(const std::string& id) override {
    database_.write([&](Sqlite& sql) { sql.run("DELETE FROM writers WHERE id = ?", id); });
  }

  void trim(std::span<const PartitionOffset> before) override {
    bool done = false;
    database_.write([&](Sqlite& sql) {
      for (const auto& [partition, offset] : before) {
        PartitionRow row = get_partition(sql, partition);
        if (row.cleanup == Cleanup::compact)
          throw SetupError{"can't trim " + name_of(partition) + ": it is compacted"};
        if (offset > row.end) throw_gap(partition, offset, row.start, row.end);
        move_start(sql, row, offset);
      }
      done = delete_hidden(sql);
    });
    while (!done) database_.write([&](Sqlite& sql) { done = delete_hidden(sql); });
  }

  void publish_offsets(const std::string& group, std::span<const PartitionOffset> offsets) override {
    database_.write([&](Sqlite& sql) { update_group_offsets(sql, group, offsets); });
  }

  ConsumerGroup find_group(const std::string& group) override {
    ConsumerGroup found;
    database_.read([&](Sqlite& sql) { found.offsets = load_group_offsets(sql, group); });
    return found;
  }

 private:
  class EpochWriter final : public Writer {
   public:
    EpochWriter(EmbeddedLog& log, std::string id, std::int64_t epoch)
        : log_(log), id_(std::move(id)), epoch_(epoch) {}

    void commit(std::span<Append> appends) override {
      if (std::exchange(spent_, true)) throw_spent(id_);
      log_.database_.write(
          [&](Sqlite& sql) {
            if (sql.number("SELECT epoch FROM writers WHERE id = ?", id_) != epoch_) throw_fenced(id_);
            log_.append(sql, appends);
          },
          [&] { log_.compactor_.start_over(); });
      spent_ = false;
      log_.readers_.wake(appends);
    }

   private:
    EmbeddedLog& log_;
    std::string id_;
    std::int64_t epoch_;
    bool spent_ = false;
  };

  std::vector<Offset> offsets(std::span<const TopicPartition> partitions, Offset PartitionRow::* which) {
    std::vector<Offset> found;
    database_.read([&](Sqlite& sql) {
      for (const TopicPartition& partition : partitions)
        found.push_back(get_partition(sql, partition).*which);
    });
    return found;
  }

  void append(Sqlite& sql, std::span<Append> appends) {
    const Timestamp now = clock_();
    // Only tasks commit input positions together with other records.
    const bool is_task_commit = std::ranges::any_of(
        appends, [&](const Append& append) { return append.to.topic.ends_with(positions_suffix_); });
    std::int64_t compactable = 0;
    for (Append& append : appends) {
      PartitionRow row = get_partition(sql, append.to);
      row.is_output |= is_task_commit;
      const std::int64_t bytes = append_records(sql, row, append, now);
      if (row.cleanup != Cleanup::compact) continue;
      compactable += bytes;
      compactor_.consider(append.to, row);
    }
    for (Append& append : appends) {
      if (append.wants_end) append.end = get_partition(sql, append.to).end;
    }
    if (compactor_.advance(sql, compactable, now)) release_space(sql);
    if (now >= next_expiry_) expire(sql, now);
  }

  void expire(Sqlite& sql, Timestamp now) {
    constexpr Timestamp interval = 60'000;
    const bool is_complete = expire_records(sql, now);
    if (delete_hidden(sql) && is_complete) next_expiry_ = now + interval;
  }

  std::string description_;
  std::string positions_suffix_ = own_topic("", "positions");
  ExpiryClock clock_;
  Database database_;
  EmbeddedReaders readers_{database_};
  // Only write transactions touch these, and they run one at a time.
  Compactor compactor_;
  Timestamp next_expiry_ = 1;
};

}  // namespace
}  // namespace detail

std::unique_ptr<Log> open_embedded_log(const std::filesystem::path& file) {
  return open_embedded_log(file, detail::system_time);
}

std::unique_ptr<Log> open_embedded_log(const std::filesystem::path& file, ExpiryClock clock) {
  return std::make_unique<detail::EmbeddedLog>(file, std::move(clock), /*is_read_only=*/false);
}

std::unique_ptr<Log> open_embedded_log_read_only(const std::filesystem::path& file) {
  return std::make_unique<detail::EmbeddedLog>(file, detail::system_time, /*is_read_only=*/true);
}

std::unique_ptr<Log> open_memory_log() { return std::make_unique<detail::EmbeddedLog>(); }

}  // namespace millrace
