#include <fmt/core.h>

#include <semaphore>

#include "millrace/app/config/connection.hpp"
#include "millrace/app/pipelines/apps/row_writer.hpp"
#include "millrace/app/pipelines/apps/topic_watch.hpp"
#include "millrace/app/pipelines/commands.hpp"
#include "millrace/app/stop_signals.hpp"

namespace millrace::pipelines {
namespace {

using namespace std::chrono_literals;

constexpr std::int64_t offsets_format_version = 1;
constexpr std::size_t batch_records = 1 << 16;
constexpr std::size_t sink_batch_bytes = 16 << 20;

constexpr const char* make_positions =
    "CREATE TABLE IF NOT EXISTS millrace_positions (application TEXT, target TEXT COLLATE NOCASE, "
    "topic TEXT, topic_id BLOB, partition INTEGER, next_offset INTEGER NOT NULL, version INTEGER NOT NULL, "
    "PRIMARY KEY (application, target, topic, topic_id, partition)) WITHOUT ROWID";

struct SqliteSinkOptions : RowOptions {
  std::optional<std::string> rejects_table;
};

/// Writes a topic to a table. Its positions are in the same database and the same transactions as the rows,
/// and are read again in each, so no number of crashes or processes can apply a record twice.
class Sink {
 public:
  Sink(Frame& frame, const Database& database, const std::string& table, const SqliteSinkOptions& options)
      : frame_(frame),
        database_(database),
        table_(table),
        topic_(frame.topic()),
        rows_(database, table, options, frame),
        load_(database.prepare("SELECT next_offset, version FROM millrace_positions "
                               "WHERE (application, target, topic, topic_id, partition) = (?, ?, ?, ?, ?)")),
        save_(database.prepare("REPLACE INTO millrace_positions VALUES (?, ?, ?, ?, ?, ?, ?)")) {
    if (options.rejects_table) {
      const std::string name = sql_name(*options.rejects_table);
      database
          .prepare("CREATE TABLE IF NOT EXISTS " + name +
                   " (topic TEXT, partition INTEGER, offset INTEGER, key BLOB, value BLOB, reason TEXT)")
          .run();
      reject_ = database.prepare("INSERT INTO " + name +
                                 " (topic, partition, offset, key, value, reason) VALUES (?, ?, ?, ?, ?, ?)");
    }
    for (std::int32_t partition = 0; partition < topic_.partitions; ++partition) {
      const TopicPartition from{topic_.name, partition};
      Input& input = inputs_.emplace_back(partition, stored_position(partition));
      input.position = input.saved ? *input.saved : frame.log().starts({&from, 1}).front();
      input.reader = frame.log().open_reader(from, input.position, [this] { woken_.release(); });
    }
    publish_offsets();
  }

  /// Returns on a request to stop, or when it must be made afresh.
  void run() {
    for (TopicWatch watch{frame_}; !detail::StopSignals::requested() && !watch.changed_from(topic_);) {
      if (!poll()) {
        std::ignore = woken_.try_acquire_for(100ms);
      } else if (!write()) {
        return;
      }
      publish_offsets();
    }
  }

 private:
  struct Input {
    std::int32_t partition;
    /// What the database held when this process last saw it.
    std::optional<Offset> saved;
    /// Where `records` begin.
    Offset position = 0;
    std::unique_ptr<Reader> reader{};
    std::span<const LogRecord> records{};
    std::optional<Offset> published{};

    [[nodiscard]] bool has_moved() const { return reader->position() != position; }
  };

  [[nodiscard]] std::vector<Value> key_of(std::int32_t partition) const {
    return {frame_.settings().application_id, table_, topic_.name, Blob{topic_.id}, std::int64_t{partition}};
  }

  std::optional<Offset> stored_position(std::int32_t partition) {
    load_.start(key_of(partition));
    if (!load_.next()) return {};
    const Offset position = load_.number(0);
    check_format_version("the table millrace_positions", load_.number(1), offsets_format_version);
    load_.stop();
    return position;
  }

  /// The embedded log retains the records from these offsets on. Kafka's retention ignores readers.
  void publish_offsets() {
    const auto now = std::chrono::steady_clock::now();
    if (!detail::is_embedded(frame_.settings()) || now < next_publish_time_) return;
    next_publish_time_ = now + 1s;
    std::vector<PartitionOffset> offsets;
    for (Input& input : inputs_) {
      if (std::exchange(input.published, input.position) != input.position)
        offsets.push_back({{topic_.name, input.partition}, input.position});
    }
    try {
      if (!offsets.empty())
        frame_.log().publish_offsets(get_sink_group(frame_.settings().application_id), offsets);
    } catch (const LogError&) {
      for (Input& input : inputs_) input.published.reset();
    }
  }

  bool poll() {
    for (Input& input : inputs_)
      input.records =
          input.reader->poll(batch_records / inputs_.size() + 1, sink_batch_bytes / inputs_.size());
    return std::ranges::any_of(inputs_, &Input::has_moved);
  }

  /// False if a position has gone back, as it does when the database is restored.
  bool write() {
    database_.prepare("BEGIN IMMEDIATE").run();
    bool is_in_step = true;
    std::optional<std::string> refusal;
    for (Input& input : inputs_) {
      const std::optional<Offset> stored = stored_position(input.partition);
      is_in_step = is_in_step && stored >= input.saved;
      if (is_in_step && input.has_moved()) apply(input, stored.value_or(input.position), refusal);
    }
    database_.prepare("COMMIT").run();
    if (refusal) throw Error{*refusal};
    return is_in_step;
  }

  void apply(Input& input, Offset from, std::optional<std::string>& refusal) {
    input.position = input.reader->position();
    for (const LogRecord& record : input.records) {
      try {
        if (record.offset >= from) rows_.write(record);
      } catch (const FormatError& error) {
        const std::string why = fmt::format("the record at offset {} of '{}', partition {}, does not fit: {}",
                                            record.offset, topic_.name, input.partition, error.what());
        // The table's own ON CONFLICT ROLLBACK has undone the earlier records too.
        if (!database_.in_transaction()) throw Error{why};
        if (!reject_) {
          refusal = why + ". Change the table, or set such records aside with --rejects-table";
          input.position = record.offset;
          break;
        }
        const auto blob = [](NullableBytes bytes) { return bytes ? Value{Blob{*bytes}} : Value{}; };
        reject_->run({topic_.name, std::int64_t{input.partition}, record.offset, blob(record.key),
                      blob(record.value), std::string_view{error.what()}});
      }
    }
    input.saved = std::max(from, input.position);
    std::vector<Value> row = key_of(input.partition);
    row.insert(row.end(), {*input.saved, offsets_format_version});
    save_.run(row);
  }

  Frame& frame_;
  const Database& database_;
  const std::string& table_;
  TopicInfo topic_;
  RowWriter rows_;
  Statement load_;
  Statement save_;
  std::optional<Statement> reject_;
  std::counting_semaphore<> woken_{0};
  std::vector<Input> inputs_;
  std::chrono::steady_clock::time_point next_publish_time_;
};

void run_sqlite_sink(Frame& frame, const Database::Place& place, const SqliteSinkOptions& options) {
  const detail::StopSignals signals{[] {}};
  while (!detail::StopSignals::requested()) {
    const Database database{place, frame};
    database.prepare(make_positions).run();
    Sink sink{frame, database, place.table, options};
    frame.announce_ready();
    sink.run();
  }
}

}  // namespace

void add_sqlite_sink(command::Command& root) {
  Frame& frame =
      Frame::add(root, "sqlite", "sink", "Upsert the input's records into a table, each exactly once");
  command::Command& command = frame.command();
  const Database::Place& place = Database::add_options(command);
  auto& options = command.keep<SqliteSinkOptions>();
  command.option("--key-column", options.key_column, "NAME", "Takes the record's key; it must be unique");
  command.option("--value-column", options.value_column, "NAME",
                 "Takes the whole value, instead of a column for each JSON field");
  command
      .option("--unknown-fields", options.unknown_fields, "WHAT",
              "For fields without a column; by default refuse")
      .choices = {"refuse", "ignore"};
  command.option("--rejects-table", options.rejects_table, "NAME",
                 "Takes the records that don't fit, which otherwise stop it");
  frame.run([&] { run_sqlite_sink(frame, place, options); });
}

}  // namespace millrace::pipelines
