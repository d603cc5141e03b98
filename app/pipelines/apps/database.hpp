#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "millrace/app/pipelines/apps/frame.hpp"
#include "millrace/runtime/log/embedded/statement.hpp"

// A user's SQLite database, whose tables may have any names and hold any types.
namespace millrace::pipelines {

using detail::Blob;
using detail::Statement;
using Value = detail::SqlValue;

/// The name as SQL, whatever it holds.
std::string sql_name(std::string_view name);

struct Column {
  std::string name;
  bool in_primary_key = false;
  bool is_generated = false;
};

/// One table of a database that exists. While another program has it locked, calls wait and say so, until the
/// process is asked to stop.
class Database {
 public:
  struct Place {
    std::string file;
    std::string table;
  };

  /// Adds --database and --table.
  static Place& add_options(command::Command& command);

  /// Throws SetupError if there is no such file or table.
  Database(const Place& place, const Frame& frame);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;

  /// Throws SetupError. The statement throws FormatError if a constraint refuses its values, and Error for
  /// any other failure.
  [[nodiscard]] Statement prepare(const std::string& sql) const;
  [[nodiscard]] bool in_transaction() const;

  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
  /// As in SQL, the case of ASCII letters does not count. Null if there is none.
  [[nodiscard]] const Column* find(std::string_view name) const;
  /// Throws SetupError if there is none.
  [[nodiscard]] const Column& column(const std::string& name) const;
  /// Throws SetupError unless it is a column, or the rowid.
  [[nodiscard]] std::string collation_of(const std::string& column) const;
  /// Whether `column`, or else the identity of a row, is a rowid that SQLite may reuse after a deletion.
  /// Throws SetupError unless it is a column, or the rowid.
  [[nodiscard]] bool depends_on_reusable_rowid(const std::string& column) const;

 private:
  static int wait_for_lock(void* self, int attempts);
  [[noreturn]] void throw_no_column(const std::string& name) const;

  const Place& place_;
  const Frame& frame_;
  detail::SqliteConnection connection_;
  std::vector<Column> columns_;
};

}  // namespace millrace::pipelines
