#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

struct sqlite3;
struct sqlite3_stmt;

// SQLite's C interface, for Millrace's own files and for users' databases.
namespace millrace::detail {

struct Blob {
  std::string_view bytes;
};

/// One of SQLite's five types. It does not own its bytes.
using SqlValue = std::variant<std::nullptr_t, std::int64_t, double, std::string_view, Blob>;

struct CloseSqlite {
  void operator()(sqlite3* connection) const;
  void operator()(sqlite3_stmt* statement) const;
};

using SqliteConnection = std::unique_ptr<sqlite3, CloseSqlite>;

/// For one thread at a time. Throws SetupError, in which the file is `what`, such as "the database".
SqliteConnection open_sqlite(std::string_view what, const std::string& path, bool may_create);

class Statement {
 public:
  /// Throws whatever this result means to the statement's owner.
  using Fail = void (*)(int result, sqlite3* connection);

  Statement(sqlite3_stmt* statement, Fail fail) : statement_(statement), fail_(fail) {}

  /// Indexes count from 1. The bytes must last until the last row has been taken.
  void bind(int index, const SqlValue& parameter);
  /// Stops it, and binds each.
  void start(const std::vector<SqlValue>& parameters = {});
  /// False after the last row. Until then, or `stop`, it holds a lock on the database.
  bool next();
  void stop();
  /// Starts it and takes all its rows.
  void run(const std::vector<SqlValue>& parameters = {});

  /// Views last until the next row.
  [[nodiscard]] SqlValue value(int column) const;
  [[nodiscard]] std::int64_t number(int column) const;
  [[nodiscard]] std::string_view text(int column) const;
  [[nodiscard]] std::string_view bytes(int column) const;
  [[nodiscard]] std::vector<std::string> column_names() const;
  [[nodiscard]] bool has_sorted() const;

 private:
  std::unique_ptr<sqlite3_stmt, CloseSqlite> statement_;
  Fail fail_;
};

}  // namespace millrace::detail
