#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "millrace/proto/record.hpp"

namespace millrace {

struct ScanOptions {
  bool reverse = false;
  std::size_t limit = std::numeric_limits<std::size_t>::max();
};

/// A value, and the time from which it held.
template <class V>
struct Version {
  V value;
  Timestamp timestamp = no_time;

  bool operator==(const Version&) const = default;
};

}  // namespace millrace

namespace millrace::detail {

inline constexpr Timestamp start_of_time = std::numeric_limits<Timestamp>::min();

/// The most that one query returns, as `weight_of` counts it.
inline constexpr std::size_t largest_answer = std::size_t{256} << 20;

/// A question to one partition of a store. Keys are bytes, ordered as unsigned. Every condition that is set
/// applies, so the default asks for all rows.
struct StoreQuery {
  std::optional<std::string> key{};
  /// Both bounds are inclusive.
  std::optional<std::string> from{};
  std::optional<std::string> to{};
  std::string prefix{};
  bool reverse = false;
  std::size_t limit = std::numeric_limits<std::size_t>::max();

  /// Timelines only: inclusive bounds on `StoreRow::time`.
  Timestamp time_from = start_of_time;
  Timestamp time_to = end_of_time;
  /// Timelines only: just each key's newest row at or before this time.
  std::optional<Timestamp> as_of{};

  /// An answer is cut after the row that takes it past this weight.
  std::size_t max_bytes = largest_answer;
};

/// A row of an answer, which never holds deletions. `time` and `sub` are 0 outside timelines.
struct StoreRow {
  std::string key{};
  std::string value{};
  Timestamp timestamp = no_time;
  Timestamp time = 0;
  std::int64_t sub = 0;
  /// `max_bytes` ended the answer here, so more rows may follow.
  bool cuts_answer = false;

  bool operator==(const StoreRow&) const = default;
};

/// About the memory that it takes.
inline std::size_t weight_of(const StoreRow& row) {
  constexpr std::size_t overhead = 100;
  return row.key.size() + row.value.size() + overhead;
}

inline bool is_cut(const std::vector<StoreRow>& rows) { return !rows.empty() && rows.back().cuts_answer; }

/// Collects the rows of one answer, within its query's limits.
class AnswerRows {
 public:
  explicit AnswerRows(const StoreQuery& query) : query_(query) {}

  /// False if no more are wanted.
  bool add(StoreRow row) {
    weight_ += weight_of(row);
    row.cuts_answer = row.cuts_answer || weight_ > query_.max_bytes;
    return !rows_.emplace_back(std::move(row)).cuts_answer && rows_.size() < query_.limit;
  }

  std::vector<StoreRow> take() { return std::move(rows_); }

 private:
  const StoreQuery& query_;
  std::vector<StoreRow> rows_;
  std::size_t weight_ = 0;
};

}  // namespace millrace::detail
