#pragma once

#include <absl/container/node_hash_map.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "millrace/runtime/log/embedded/statement.hpp"

namespace millrace::detail {

/// One run of a statement that is kept for the next. Views of its columns last until the next row.
class Query {
 public:
  template <class... Parameters>
  explicit Query(Statement& statement, const Parameters&... parameters) : statement_(&statement) {
    [[maybe_unused]] int index = 0;
    (statement.bind(++index, parameters), ...);
  }

  /// False after the last row.
  bool next() { return statement_->next(); }
  [[nodiscard]] std::int64_t number(int column) const { return statement_->number(column); }
  [[nodiscard]] std::string_view bytes(int column) const { return statement_->bytes(column); }

 private:
  struct Stop {
    void operator()(Statement* statement) const { statement->stop(); }
  };

  std::unique_ptr<Statement, Stop> statement_;
};

/// A SQLite connection for one thread at a time. Failures are LogError, or FormatError for a damaged file.
class Sqlite {
 public:
  /// An empty `path` opens a temporary database, which SQLite deletes on close.
  explicit Sqlite(const std::string& path, bool may_create = true);

  /// `sql` is a literal, whose address finds its prepared statement. Text and blobs must outlive the query.
  template <class... Parameters>
  Query query(const char* sql, const Parameters&... parameters) {
    return Query{prepared(sql), parameters...};
  }

  template <class... Parameters>
  void run(const char* sql, const Parameters&... parameters) {
    for (Query rows = query(sql, parameters...); rows.next();) {
    }
  }

  /// The first column of the first row; 0 if there is none.
  template <class... Parameters>
  std::int64_t number(const char* sql, const Parameters&... parameters) {
    Query rows = query(sql, parameters...);
    return rows.next() ? rows.number(0) : 0;
  }

  void run_script(const std::string& sql);

  /// Replaces this database with a consistent copy of `source`.
  void copy_from(Sqlite& source);

  /// Does nothing outside a transaction.
  void roll_back() noexcept;

  /// Whether closing may move the write-ahead log into the file, as it does by default.
  void checkpoint_on_close(bool may);

  /// Empties the write-ahead log, unless readers are still in it after a short wait.
  void try_to_empty_wal() noexcept;

 private:
  Statement& prepared(const char* sql);

  SqliteConnection connection_;
  absl::node_hash_map<const void*, Statement> statements_;
};

}  // namespace millrace::detail
