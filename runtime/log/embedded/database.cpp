#include "millrace/runtime/log/embedded/database.hpp"

#include <absl/cleanup/cleanup.h>
#include <fmt/format.h>

#include <algorithm>
#include <system_error>
#include <tuple>

#include "millrace/runtime/log/embedded/schema.hpp"
#include "millrace/runtime/log/log.hpp"

namespace millrace::detail {
namespace {

constexpr std::uintmax_t most_wal_bytes = 64 << 20;

void transact(Sqlite& sql, const char* begin, Database::Work work) {
  const absl::Cleanup undo = [&] { sql.roll_back(); };
  sql.run(begin);
  work(sql);
  sql.run("COMMIT");
}

void create_tables(Sqlite& sql) {
  sql.run_script("PRAGMA auto_vacuum = INCREMENTAL");
  transact(sql, "BEGIN IMMEDIATE", create_log_schema);
}

/// Returns the connection, after checking that the file is a log whose format version is not too new.
std::unique_ptr<Sqlite> connect_to_log(const std::filesystem::path& file, const std::string& description,
                                       bool may_create) {
  auto sql = std::make_unique<Sqlite>(file.string(), may_create);
  // A file that is refused keeps even the write-ahead log that a crash has left it.
  sql->checkpoint_on_close(false);
  if (may_create && sql->number("PRAGMA application_id") == 0 &&
      sql->number("SELECT count(*) FROM sqlite_master") == 0) {
    sql->run_script("PRAGMA page_size = 8192");
    create_tables(*sql);
  }
  if (!has_log_application_id(*sql))
    throw FormatError{fmt::format("'{}' is a SQLite database, but not a Millrace log", file.string())};
  check_log_version(*sql, description);
  return sql;
}

void migrate_and_verify(Sqlite& sql, const std::string& description) {
  if (check_log_version(sql, description) < log_format_version)
    transact(sql, "BEGIN IMMEDIATE", migrate_log_schema);
  verify_log_schema(sql, description);
}

std::unique_ptr<Sqlite> open_for_writing(const std::filesystem::path& file, const std::string& description) {
  auto sql = connect_to_log(file, description, /*may_create=*/true);
  sql->run_script(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = OFF;"
      "PRAGMA journal_size_limit = 16777216");
  migrate_and_verify(*sql, description);
  sql->checkpoint_on_close(true);
  return sql;
}

std::unique_ptr<Sqlite> open_for_reading(const std::filesystem::path& file, const std::string& description) {
  auto sql = connect_to_log(file, description, /*may_create=*/false);
  if (check_log_version(*sql, description) < log_format_version) {
    // Older nodes may be using the file, so a temporary copy is migrated instead.
    auto copy = std::make_unique<Sqlite>("");
    copy->copy_from(*sql);
    sql = std::move(copy);
  }
  migrate_and_verify(*sql, description);
  return sql;
}

}  // namespace

Database::Database() : writing_(std::make_unique<Sqlite>(":memory:")) {
  writing_->run_script("PRAGMA temp_store = MEMORY; PRAGMA secure_delete = OFF");
  create_tables(*writing_);
}

Database::Database(const std::filesystem::path& file, bool is_read_only) : is_read_only_(is_read_only) {
  // Every name of the file must lead to the same lock.
  std::filesystem::path path;
  try {
    path = std::filesystem::weakly_canonical(std::filesystem::absolute(file));
    if (is_read_only && !exists(path))
      throw std::system_error{std::make_error_code(std::errc::no_such_file_or_directory)};
    make_private_folders(path.parent_path());
  } catch (const std::system_error& error) {
    throw SetupError{
        fmt::format("can't open the embedded log '{}': {}", file.string(), error.code().message())};
  }

  const std::scoped_lock alone{lock_file_.emplace(path.string() + "-lock")};
  description_ = fmt::format("the embedded log '{}'", path.string());
  wal_ = path.string() + "-wal";
  if (is_read_only) {
    reading_ = open_for_reading(path, description_);
    return;
  }
  auto writing = open_for_writing(path, description_);
  reading_ = std::make_unique<Sqlite>(path.string());
  writing_ = std::move(writing);
}

Database::~Database() {
  // The last connection to close makes a checkpoint. If the lock is taken, this is not the last.
  if (lock_file_) std::ignore = lock_file_->try_lock();
}

void Database::read(Work work) {
  const std::scoped_lock lock{reading_ ? read_mutex_ : write_mutex_};
  transact(reading_ ? *reading_ : *writing_, "BEGIN", work);
}

void Database::write(Work work, absl::FunctionRef<void()> failed) {
  if (is_read_only_) throw SetupError{fmt::format("can't write to {}: it is open read-only", description_)};
  const std::scoped_lock lock{write_mutex_};
  std::unique_lock<LockFile> alone;
  if (lock_file_) alone = std::unique_lock{*lock_file_};
  absl::Cleanup on_failure = failed;
  transact(*writing_, "BEGIN IMMEDIATE", [&](Sqlite& sql) {
    // A newer Millrace may have converted the file since it was opened.
    check_log_version(sql, description_);
    work(sql);
  });
  std::move(on_failure).Cancel();
  if (!lock_file_) return;
  lock_file_->announce_change();
  bound_wal();
}

// SQLite's own checkpoints never wait, so the log grows for as long as one reader or another is in it. A
// frozen reader is waited for only each time that the log has doubled.
void Database::bound_wal() {
  const auto size = [&] {
    std::error_code error;
    const std::uintmax_t bytes = std::filesystem::file_size(wal_, error);
    return error ? 0 : bytes;
  };
  const std::uintmax_t bytes = size();
  if (bytes < most_wal_bytes) stuck_wal_bytes_ = 0;
  if (bytes < std::max(most_wal_bytes, 2 * stuck_wal_bytes_)) return;
  writing_->try_to_empty_wal();
  stuck_wal_bytes_ = size();
}

}  // namespace millrace::detail
