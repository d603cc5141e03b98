#include "millrace/runtime/log/embedded/sqlite.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include "millrace/runtime/log/log.hpp"

namespace millrace::detail {
namespace {

constexpr int busy_timeout_ms = 30'000;
constexpr int checkpoint_timeout_ms = 250;

void check(int result, sqlite3* connection) {
  if (result == SQLITE_OK) return;
  const char* file = sqlite3_db_filename(connection, "main");
  const auto message =
      fmt::format("embedded log '{}': {}", file != nullptr ? file : "", sqlite3_errmsg(connection));
  if (result == SQLITE_NOTADB || result == SQLITE_CORRUPT) throw FormatError{message};
  throw LogError{message};
}

}  // namespace

Sqlite::Sqlite(const std::string& path, bool may_create)
    : connection_(open_sqlite("the embedded log", path, may_create)) {
  sqlite3_busy_timeout(connection_.get(), busy_timeout_ms);
}

void Sqlite::run_script(const std::string& sql) {
  check(sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr), connection_.get());
}

void Sqlite::copy_from(Sqlite& source) {
  sqlite3_backup* backup = sqlite3_backup_init(connection_.get(), "main", source.connection_.get(), "main");
  if (backup == nullptr) check(sqlite3_errcode(connection_.get()), connection_.get());
  const int result = sqlite3_backup_step(backup, -1);
  sqlite3_backup_finish(backup);
  check(result == SQLITE_DONE ? SQLITE_OK : result, connection_.get());
}

void Sqlite::roll_back() noexcept {
  if (sqlite3_get_autocommit(connection_.get()) != 0) return;
  sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

void Sqlite::checkpoint_on_close(bool may) {
  sqlite3_db_config(connection_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, may ? 0 : 1, nullptr);
}

void Sqlite::try_to_empty_wal() noexcept {
  sqlite3_busy_timeout(connection_.get(), checkpoint_timeout_ms);
  sqlite3_wal_checkpoint_v2(connection_.get(), nullptr, SQLITE_CHECKPOINT_TRUNCATE, nullptr, nullptr);
  sqlite3_busy_timeout(connection_.get(), busy_timeout_ms);
}

Statement& Sqlite::prepared(const char* sql) {
  if (const auto kept = statements_.find(sql); kept != statements_.end()) return kept->second;
  sqlite3_stmt* statement = nullptr;
  check(sqlite3_prepare_v2(connection_.get(), sql, -1, &statement, nullptr), connection_.get());
  return statements_.try_emplace(sql, statement, check).first->second;
}

}  // namespace millrace::detail
