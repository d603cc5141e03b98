#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include "millrace/app/pipelines/apps/table_cursor.hpp"
#include "millrace/app/pipelines/apps/topic_watch.hpp"
#include "millrace/app/pipelines/apps/values.hpp"
#include "millrace/app/pipelines/clock.hpp"
#include "millrace/app/pipelines/commands.hpp"
#include "millrace/app/safe_text.hpp"
#include "millrace/app/stop_signals.hpp"
#include "millrace/proto/files.hpp"
#include "millrace/runtime/log/embedded/lock_file.hpp"
#include "millrace/runtime/task/destinations.hpp"

namespace millrace::pipelines {
namespace {

// A batch is read whole before it is committed, so that the database is not locked meanwhile.
constexpr std::int64_t batch_rows = 1 << 16;
constexpr std::size_t source_batch_bytes = 16 << 20;

struct SqliteSourceOptions {
  std::string column;
  std::optional<std::string> key_column;
  std::chrono::milliseconds poll{100};
  bool assume_no_deletes = false;
};

/// All numbers sort before all text, and that before all BLOBs.
std::size_t rank_of(const Value& value) {
  return std::holds_alternative<double>(value) ? Value{std::int64_t{}}.index() : value.index();
}

/// What tells a table's rows apart, as SQL.
std::vector<std::string> identity_of(const Database& database, const std::string& table) {
  std::vector<std::string> names;
  for (const Column& column : database.columns()) {
    if (column.in_primary_key) names.push_back(sql_name(column.name));
  }
  Statement listing = database.prepare("SELECT 1 FROM pragma_table_list(?) WHERE schema = 'main' AND wr");
  listing.start({table});
  if (listing.next()) return names;
  for (const char* rowid : {"rowid", "_rowid_", "oid"}) {
    if (database.find(rowid) != nullptr) continue;
    if (names.empty()) return {rowid};
    // VACUUM may change rowids, but it takes one to tell apart rows whose keys are NULL.
    names.push_back(fmt::format("iif({} IS NULL, {}, NULL)", absl::StrJoin(names, " IS NULL OR "), rowid));
    break;
  }
  if (names.empty()) throw SetupError{"the table needs a primary key, since its columns hide its rowid"};
  return names;
}

/// Sends a table's rows in the order of a column, each once for each value that the column takes.
class Follower {
 public:
  Follower(Frame& frame, const Database& database, const std::string& table,
           const SqliteSourceOptions& options)
      : frame_(frame),
        options_(options),
        topic_(frame.topic()),
        formats_(frame.formats()),
        identity_(identity_of(database, table)),
        equal_(database.prepare("SELECT ?1 = ?2 COLLATE " + sql_name(database.collation_of(options.column)))),
        first_rows_(database.prepare(select(database, table, "IS NOT NULL"))),
        later_rows_(database.prepare(select(database, table, ">= ?2"))),
        null_rows_(database.prepare(
            fmt::format("SELECT 1 FROM {} WHERE {} IS NULL", sql_name(table), sql_name(options.column)))),
        writer_(frame.log().open_writer(frame.settings().application_id + "-source")),
        cursor_(frame.log(), frame.settings().application_id, table, options.column),
        outbox_([this](const std::string&) { return detail::destination_of(topic_); }),
        destination_(outbox_.topic(topic_.name)) {}

  /// If so, it must be made afresh.
  bool has_topic_changed() { return watch_.changed_from(topic_).has_value(); }

  /// False if there was nothing new.
  bool send_batch() {
    const std::string from = cursor_.value();
    const auto known = static_cast<std::int64_t>(cursor_.rows_at_value());
    // Rows that share the cursor's value are read again, so batches grow with them.
    const std::int64_t limit = known + std::max(known, batch_rows);
    Statement& rows = from.empty() ? first_rows_ : later_rows_;
    rows.start(from.empty() ? std::vector<Value>{limit} : std::vector<Value>{limit, read_exact(from)});
    now_ = system_time();
    fields_.clear();
    std::optional<std::string> refusal;
    while (!refusal && outbox_.bytes() < source_batch_bytes && rows.next()) refusal = take(rows);
    warn_once(rows.has_sorted(), warned_of_index_, "has no index, so each look reads the whole table");
    rows.stop();

    std::vector<detail::Output> outputs;
    outbox_.move_to(outputs);
    const bool found_rows = !outputs.empty();
    if (found_rows) outputs.push_back(cursor_.take_changes());
    commit(*writer_, outputs);
    if (refusal) throw Error{*refusal};
    return found_rows;
  }

  void look_for_nulls() {
    null_rows_.start();
    warn_once(!warned_of_nulls_ && null_rows_.next(), warned_of_nulls_,
              "is NULL in some rows, which are not sent until it is set");
    null_rows_.stop();
  }

 private:
  // The result's columns: the followed one, the key, the identity, and then the table's own.
  static constexpr int identity_start = 2;

  [[nodiscard]] std::string select(const Database& database, const std::string& table,
                                   std::string_view condition) const {
    return fmt::format("SELECT {0}, {1}, {2}, * FROM {3} WHERE {0} {4} ORDER BY 1 LIMIT ?1",
                       sql_name(options_.column),
                       options_.key_column ? sql_name(database.column(*options_.key_column).name) : "NULL",
                       absl::StrJoin(identity_, ", "), sql_name(table), condition);
  }

  [[nodiscard]] int identity_end() const { return identity_start + static_cast<int>(identity_.size()); }

  /// As ORDER BY sees it, for which 1 is 1.0 and, by some collations, 'a' is 'A'.
  bool is_at_cursor(const Value& value) {
    if (cursor_.value().empty()) return false;
    const Value last = read_exact(cursor_.value());
    if (std::holds_alternative<std::int64_t>(value) && std::holds_alternative<std::int64_t>(last))
      return std::get<std::int64_t>(value) == std::get<std::int64_t>(last);
    equal_.start({value, last});
    const bool is_equal = equal_.next() && equal_.number(0) != 0;
    equal_.stop();
    return is_equal;
  }

  /// Returns why, if the row can't be sent.
  std::optional<std::string> take(const Statement& row) {
    const Value value = row.value(0);
    row_.clear();
    for (int column = identity_start; column < identity_end(); ++column)
      append_exact(row_, row.value(column));
    const bool is_tie = is_at_cursor(value);
    if (is_tie && cursor_.has_sent(row_)) return {};
    try {
      if (!cursor_.value().empty() && rank_of(value) != rank_of(read_exact(cursor_.value())))
        throw FormatError{
            "its type sorts after all values like the earlier ones, so later rows would be missed"};
      append_record(row);
    } catch (const Error& error) {
      std::string place;
      append_json(place, value);
      return fmt::format("the row whose '{}' is {:.100} can't be sent: {}", options_.column, place,
                         error.what());
    }
    if (!is_tie) {
      json_.clear();
      append_exact(json_, value);
      cursor_.advance_to(json_);
    }
    cursor_.add_sent(row_);
    return {};
  }

  void append_record(const Statement& row) {
    // For each batch, since the table may have been altered.
    if (fields_.empty()) {
      const std::vector<std::string> names = row.column_names();
      for (auto name = names.begin() + identity_end(); name != names.end(); ++name)
        fields_.push_back((fields_.empty() ? "{" : ",") + detail::json_quoted(*name) + ":");
    }
    json_.clear();
    for (int column = identity_end(); const std::string& field : fields_)
      append_json(json_ += field, row.value(column++));
    json_ += '}';

    RecordView record{.value = formats_.value.from_text(json_, value_), .timestamp = now_};
    if (const Value key = row.value(1); !std::holds_alternative<std::nullptr_t>(key)) {
      const auto* blob = std::get_if<Blob>(&key);
      record.key = blob != nullptr ? blob->bytes : formats_.key.from_text(row.text(1), key_);
    }
    // Without a key too, the versions of a row stay in order.
    destination_.append(partition_for(record.key.value_or(row_), topic_.partitions), record);
  }

  void warn_once(bool applies, bool& warned, std::string_view what) {
    if (applies && !std::exchange(warned, true))
      frame_.say(Severity::warning, fmt::format("the column '{}' {}", options_.column, what));
  }

  Frame& frame_;
  const SqliteSourceOptions& options_;
  TopicInfo topic_;
  TopicWatch watch_{frame_};
  detail::TopicText formats_;
  std::vector<std::string> identity_;
  Statement equal_;
  Statement first_rows_;
  Statement later_rows_;
  Statement null_rows_;
  /// Opened before the cursor is read, so that no earlier process can commit past what this one finds.
  std::unique_ptr<Writer> writer_;
  TableCursor cursor_;
  detail::Outbox outbox_;
  detail::Outbox::Topic& destination_;

  Timestamp now_ = no_time;
  std::vector<std::string> fields_;
  std::string row_;
  std::string json_;
  std::string key_;
  std::string value_;
  bool warned_of_index_ = false;
  bool warned_of_nulls_ = false;
};

void run_sqlite_source(Frame& frame, const Database::Place& place, const SqliteSourceOptions& options) {
  const detail::StopSignals signals{[] {}};
  const Database database{place, frame};
  database.prepare("PRAGMA query_only = 1").run();
  if (database.depends_on_reusable_rowid(options.column) && !options.assume_no_deletes) {
    throw SetupError{fmt::format(
        "following the column '{}' of the table '{}' depends on its rowids, which SQLite reuses after a "
        "deletion, "
        "so new rows could be missed. Give the table an INTEGER PRIMARY KEY AUTOINCREMENT, or pass "
        "--assume-no-deletes if its newest row is never deleted",
        options.column, place.table)};
  }

  // Processes of one step would fence each other in turn, so all but one stand by.
  const auto folder =
      std::filesystem::path{frame.settings().data_dir} / "state" / frame.settings().application_id;
  detail::make_private_folders(folder);
  detail::LockFile turn{folder / "source.lock"};
  while (!turn.try_lock()) {
    frame.announce_ready();
    if (!rest(std::chrono::milliseconds{100})) return;
  }

  std::optional<Follower> follower{std::in_place, frame, database, place.table, options};
  frame.announce_ready();
  Statement changes = database.prepare("PRAGMA data_version");
  std::optional<std::int64_t> seen;
  do {
    changes.start();
    const std::int64_t version = changes.next() ? changes.number(0) : 0;
    changes.stop();
    if (std::exchange(seen, version) == version) continue;
    do {
      if (follower->has_topic_changed()) follower.emplace(frame, database, place.table, options);
    } while (!detail::StopSignals::requested() && follower->send_batch());
    follower->look_for_nulls();
  } while (rest(options.poll));
}

}  // namespace

void add_sqlite_source(command::Command& root) {
  Frame& frame =
      Frame::add(root, "sqlite", "source", "Write a table's rows to the output as JSON, each exactly once");
  command::Command& command = frame.command();
  const Database::Place& place = Database::add_options(command);
  auto& options = command.keep<SqliteSourceOptions>();
  command.option("--column", options.column, "NAME", "One that never decreases from row to row").required =
      true;
  command.option("--key-column", options.key_column, "NAME", "Becomes the record's key");
  command.option("--poll", options.poll, "TIME", "How often it looks for changes; by default 100ms");
  command.flag("--assume-no-deletes", options.assume_no_deletes,
               "Accept rowids without AUTOINCREMENT, since the newest row is never deleted");
  frame.run([&] { run_sqlite_source(frame, place, options); });
}

}  // namespace millrace::pipelines
