#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string_view>

#include "millrace/state/cached_space.hpp"

namespace millrace::detail {

inline constexpr std::int64_t first_sub = std::numeric_limits<std::int64_t>::min();
inline constexpr std::int64_t last_sub = std::numeric_limits<std::int64_t>::max();

class RowList;

/// A row of a timeline, without its value. It never moves in memory.
class RowLink {
 public:
  RowLink(Timestamp row_time, std::int64_t row_sub) : time(row_time), sub(row_sub) {}
  RowLink(const RowLink&) = delete;
  RowLink& operator=(const RowLink&) = delete;

  [[nodiscard]] std::string_view key() const;

  const Timestamp time;
  const std::int64_t sub;
  Timestamp timestamp = no_time;
  /// The operator's own, and not stored. While it is nonzero, neither eviction nor expiry destroys the row.
  std::uint32_t mark = 0;

 protected:
  RowLink* previous_ = nullptr;
  RowLink* next_ = nullptr;

 private:
  friend class RowList;
  friend class TimelineCore;

  RowList* list_ = nullptr;
  std::uint32_t change_number_ = 0;  // its place among the open epoch's changes, from 1
  std::uint32_t value_size_ : 30 = 0;
  bool logged_ : 1 = false;
  bool expired_ : 1 = false;
};

/// The rows of one key, linked in the order of (time, sub). Searches start from the newest row, and a list
/// that makes them long gets an index.
class RowList : public CacheNode {
 public:
  RowList();
  ~RowList();

  [[nodiscard]] bool empty() const { return first_ == nullptr; }

 protected:
  /// The last row at or before the position, or null.
  [[nodiscard]] RowLink* at_or_before(Timestamp time, std::int64_t sub) const {
    if (last_ == nullptr || last_->time < time || (last_->time == time && last_->sub <= sub)) return last_;
    return search(time, sub);
  }
  [[nodiscard]] RowLink* after(const RowLink* row) const { return row != nullptr ? row->next_ : first_; }
  static bool is_at(const RowLink* row, Timestamp time, std::int64_t sub) {
    return row != nullptr && row->time == time && row->sub == sub;
  }

 private:
  friend class TimelineCore;
  template <class V>
  friend class Timeline;
  struct Index;

  [[nodiscard]] RowLink* search(Timestamp time, std::int64_t sub) const;
  void link(RowLink& row, RowLink* previous);
  void unlink(RowLink& row);

  std::uint32_t held_rows_ = 0;  // expired but still marked
  RowLink* first_ = nullptr;
  RowLink* last_ = nullptr;
  mutable std::unique_ptr<Index> index_;
};

inline std::string_view RowLink::key() const { return list_->key(); }

template <class V>
struct TimelineRow : RowLink {
  using RowLink::RowLink;

  /// Null at the ends.
  [[nodiscard]] TimelineRow* next() const { return static_cast<TimelineRow*>(next_); }
  [[nodiscard]] TimelineRow* previous() const { return static_cast<TimelineRow*>(previous_); }

  /// An empty value is stored too, as a deletion in a versioned table is.
  std::optional<V> value;
};

/// The live rows of one key. Each function returns null if there is no such row.
template <class V>
class Timeline : public RowList {
 public:
  using Row = TimelineRow<V>;

  [[nodiscard]] Row* first() const { return static_cast<Row*>(first_); }
  [[nodiscard]] Row* last() const { return static_cast<Row*>(last_); }

  /// The last row at or before the position.
  [[nodiscard]] Row* floor(Timestamp time, std::int64_t sub = last_sub) const {
    return static_cast<Row*>(at_or_before(time, sub));
  }
  [[nodiscard]] Row* find(Timestamp time, std::int64_t sub = 0) const {
    Row* row = floor(time, sub);
    return is_at(row, time, sub) ? row : nullptr;
  }
  /// The first row at or after the position.
  [[nodiscard]] Row* lower_bound(Timestamp time, std::int64_t sub = first_sub) const {
    Row* row = floor(time, sub);
    return is_at(row, time, sub) ? row : static_cast<Row*>(after(row));
  }
  /// The first row after the position.
  [[nodiscard]] Row* upper_bound(Timestamp time, std::int64_t sub = last_sub) const {
    return static_cast<Row*>(after(floor(time, sub)));
  }
};

}  // namespace millrace::detail
