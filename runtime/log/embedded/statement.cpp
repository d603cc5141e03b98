#include "millrace/runtime/log/embedded/statement.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include "millrace/proto/errors.hpp"
#include "millrace/proto/files.hpp"

namespace millrace::detail {
namespace {

struct Binder {
  sqlite3_stmt* statement;
  int index;

  // SQLite takes a null pointer for NULL.
  static const char* address(std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); }

  int operator()(std::nullptr_t) const { return sqlite3_bind_null(statement, index); }
  int operator()(std::int64_t number) const { return sqlite3_bind_int64(statement, index, number); }
  int operator()(double number) const { return sqlite3_bind_double(statement, index, number); }
  int operator()(std::string_view text) const {
    return sqlite3_bind_text64(statement, index, address(text), text.size(), SQLITE_STATIC, SQLITE_UTF8);
  }
  int operator()(Blob blob) const {
    return sqlite3_bind_blob64(statement, index, address(blob.bytes), blob.bytes.size(), SQLITE_STATIC);
  }
};

}  // namespace

void CloseSqlite::operator()(sqlite3* connection) const { sqlite3_close_v2(connection); }

void CloseSqlite::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

SqliteConnection open_sqlite(std::string_view what, const std::string& path, bool may_create) {
  if (may_create && path != ":memory:") make_private_sqlite_file(path);
  sqlite3* opened = nullptr;
  const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (may_create ? SQLITE_OPEN_CREATE : 0);
  const int result = sqlite3_open_v2(path.c_str(), &opened, flags, nullptr);
  SqliteConnection connection{opened};
  if (result != SQLITE_OK)
    throw SetupError{fmt::format("can't open {} '{}': {}", what, path, sqlite3_errstr(result))};
  return connection;
}

void Statement::bind(int index, const SqlValue& parameter) {
  const int result = std::visit(Binder{statement_.get(), index}, parameter);
  if (result != SQLITE_OK) fail_(result, sqlite3_db_handle(statement_.get()));
}

void Statement::start(const std::vector<SqlValue>& parameters) {
  stop();
  for (int index = 0; const SqlValue& parameter : parameters) bind(++index, parameter);
}

bool Statement::next() {
  const int result = sqlite3_step(statement_.get());
  if (result != SQLITE_ROW && result != SQLITE_DONE) fail_(result, sqlite3_db_handle(statement_.get()));
  return result == SQLITE_ROW;
}

void Statement::stop() { sqlite3_reset(statement_.get()); }

void Statement::run(const std::vector<SqlValue>& parameters) {
  for (start(parameters); next();) {
  }
}

SqlValue Statement::value(int column) const {
  switch (sqlite3_column_type(statement_.get(), column)) {
    case SQLITE_INTEGER: return number(column);
    case SQLITE_FLOAT: return sqlite3_column_double(statement_.get(), column);
    case SQLITE_TEXT: return text(column);
    case SQLITE_BLOB: return Blob{bytes(column)};
    default: return nullptr;
  }
}

std::int64_t Statement::number(int column) const { return sqlite3_column_int64(statement_.get(), column); }

std::string_view Statement::text(int column) const {
  const auto* letters = reinterpret_cast<const char*>(sqlite3_column_text(statement_.get(), column));
  return {letters, static_cast<std::size_t>(sqlite3_column_bytes(statement_.get(), column))};
}

std::string_view Statement::bytes(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
  return {data, static_cast<std::size_t>(sqlite3_column_bytes(statement_.get(), column))};
}

std::vector<std::string> Statement::column_names() const {
  std::vector<std::string> names(sqlite3_column_count(statement_.get()));
  for (int column = 0; std::string& name : names) name = sqlite3_column_name(statement_.get(), column++);
  return names;
}

bool Statement::has_sorted() const {
  return sqlite3_stmt_status(statement_.get(), SQLITE_STMTSTATUS_SORT, 0) > 0;
}

}  // namespace millrace::detail
