#pragma once

#include <absl/container/flat_hash_set.h>

#include "millrace/actors/outbox.hpp"
#include "millrace/runtime/log/log.hpp"

namespace millrace::pipelines {

/// How far a source has followed a column: the highest value that it has sent and, since more rows with that
/// value may come, which of them it has sent.
class TableCursor {
 public:
  /// Reads it from its topic, so fence its earlier writers first. Throws SetupError if it is another
  /// column's.
  TableCursor(Log& log, const std::string& application, std::string table, std::string column);

  /// As `append_exact` writes it. Empty before the first row.
  [[nodiscard]] const std::string& value() const { return value_; }
  [[nodiscard]] std::size_t rows_at_value() const { return sent_.size(); }
  [[nodiscard]] bool has_sent(const std::string& row) const { return sent_.contains(row); }

  void advance_to(const std::string& value);
  void add_sent(const std::string& row);

  /// The records that store what has changed since the last call. Commit them with the rows.
  detail::Output take_changes();

 private:
  std::string topic_;
  std::string table_;
  std::string column_;
  std::string value_;
  absl::flat_hash_set<std::string> sent_;
  std::vector<std::string> unsaved_;
  /// The key of the next record.
  std::uint64_t part_ = 0;
};

}  // namespace millrace::pipelines
