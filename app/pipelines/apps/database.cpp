#include "millrace/app/pipelines/apps/database.hpp"

#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>
#include <sqlite3.h>

#include <algorithm>
#include <filesystem>
#include <tuple>

namespace millrace::pipelines {
namespace {

std::string failure_of(sqlite3* connection) {
  return fmt::format("the database '{}': {}", sqlite3_db_filename(connection, "main"),
                     sqlite3_errmsg(connection));
}

[[noreturn]] void fail(int result, sqlite3* connection) {
  if (result == SQLITE_CONSTRAINT || result == SQLITE_MISMATCH) throw FormatError{sqlite3_errmsg(connection)};
  throw Error{failure_of(connection)};
}

}  // namespace

std::string sql_name(std::string_view name) {
  // Unlike one in double quotes, a name in these never passes for a string when no column has it.
  return "`" + absl::StrReplaceAll({name.data(), name.size()}, {{"`", "``"}}) + "`";
}

Database::Place& Database::add_options(command::Command& command) {
  auto& place = command.keep<Place>();
  command.option("--database", place.file, "FILE", "It must exist").required = true;
  command.option("--table", place.table, "NAME", "It must exist").required = true;
  return place;
}

Database::Database(const Place& place, const Frame& frame) : place_(place), frame_(frame) {
  // A path that is absolute can't be taken for a URI or for ":memory:".
  const std::string file = std::filesystem::current_path() / place.file;
  connection_ = detail::open_sqlite("the database", file, /*may_create=*/false);
  sqlite3* connection = connection_.get();
  sqlite3_busy_handler(connection, wait_for_lock, this);

  Statement listing = prepare("SELECT name, pk > 0, hidden > 1 FROM pragma_table_xinfo(?) WHERE hidden != 1");
  for (listing.start({place.table}); listing.next();)
    columns_.push_back({std::string{listing.text(0)}, listing.number(1) != 0, listing.number(2) != 0});
  if (sqlite3_table_column_metadata(connection, "main", place.table.c_str(), nullptr, nullptr, nullptr,
                                    nullptr, nullptr, nullptr) != SQLITE_OK)
    throw SetupError{fmt::format("the database '{}' has no table '{}'{}", file, place.table,
                                 columns_.empty() ? "" : ", only a view")};
}

int Database::wait_for_lock(void* self, int attempts) {
  constexpr std::chrono::milliseconds pause{2};
  const auto& database = *static_cast<const Database*>(self);
  if ((attempts + 1) % (std::chrono::seconds{10} / pause) == 0)
    database.frame_.say(Severity::warning, fmt::format("still waiting for another program to unlock '{}'",
                                                       database.place_.file));
  return rest(pause) ? 1 : 0;
}

Statement Database::prepare(const std::string& sql) const {
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &statement, nullptr) != SQLITE_OK)
    throw SetupError{failure_of(connection_.get())};
  return Statement{statement, fail};
}

bool Database::in_transaction() const { return sqlite3_get_autocommit(connection_.get()) == 0; }

const Column* Database::find(std::string_view name) const {
  const auto found = std::ranges::find_if(columns_, [&](const Column& column) {
    return absl::EqualsIgnoreCase(column.name, {name.data(), name.size()});
  });
  return found == columns_.end() ? nullptr : &*found;
}

const Column& Database::column(const std::string& name) const {
  if (const Column* found = find(name)) return *found;
  throw_no_column(name);
}

std::string Database::collation_of(const std::string& column) const {
  const char* collation = nullptr;
  if (sqlite3_table_column_metadata(connection_.get(), "main", place_.table.c_str(), column.c_str(), nullptr,
                                    &collation, nullptr, nullptr, nullptr) != SQLITE_OK)
    throw_no_column(column);
  return collation;
}

bool Database::depends_on_reusable_rowid(const std::string& column) const {
  std::ignore = collation_of(column);
  // Each primary key has an index, except one that is an alias of the rowid.
  Statement key_index = prepare("SELECT 1 FROM pragma_index_list(?) WHERE origin = 'pk'");
  key_index.start({place_.table});
  if (key_index.next()) return find(column) == nullptr;
  const auto key = std::ranges::find_if(columns_, &Column::in_primary_key);
  int is_autoincrement = 0;
  if (key != columns_.end()) {
    sqlite3_table_column_metadata(connection_.get(), "main", place_.table.c_str(), key->name.c_str(), nullptr,
                                  nullptr, nullptr, nullptr, &is_autoincrement);
  }
  return is_autoincrement == 0;
}

void Database::throw_no_column(const std::string& name) const {
  std::string all;
  for (const Column& column : columns_) all += fmt::format("{}'{}'", all.empty() ? "" : ", ", column.name);
  throw SetupError{fmt::format("the table '{}' has no column '{}'; it has {}", place_.table, name, all)};
}

}  // namespace millrace::pipelines
