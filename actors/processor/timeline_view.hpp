#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include "millrace/actors/processor/store_view.hpp"
#include "millrace/state/timeline_space.hpp"

namespace millrace::detail {

/// What window, session and versioned stores have in common: for each key, rows in the order of time.
template <class K, class V>
class TimelineView : public StoreView {
 public:
  /// Rows expire once they are more than `kept_ms` older than the newest.
  TimelineView(OperatorContext& context, Store& store, Serde<K> key_serde, Serde<V> value_serde,
               std::int64_t kept_ms, Retention retention)
      : StoreView(context),
        key_bytes_(std::move(key_serde)),
        rows_(store, main_space, std::move(value_serde), retention),
        kept_ms_(kept_ms),
        keeps_deletions_(retention == Retention::versioned) {}

 protected:
  using Row = TimelineRow<V>;

  Timeline<V>& load(const K& key) { return rows_.load(key_bytes_(key)); }
  std::string bytes_of(const K& key) { return std::string{key_bytes_(key)}; }
  [[nodiscard]] Timestamp horizon() const { return rows_.horizon(); }

  std::optional<V> copy_of(const Row* row) const {
    if (row == nullptr || !row->value) return std::nullopt;
    return rows_.serde().clone(*row->value);
  }

  /// False if the row would have expired already, which counts as a late record.
  bool write(const K& key, Timestamp time, std::int64_t sub, std::optional<V>&& value) {
    // Held to stream time, so that neither a far-future record nor a task that runs ahead expires the rest.
    rows_.expire_before(shifted(std::min(time, time_in_hand(user(), TimeKind::stream)), -kept_ms_));
    if (time < horizon()) {
      if (value || keeps_deletions_) user().drop(DropReason::late);
      return false;
    }
    Timeline<V>& timeline = load(key);
    if (value || keeps_deletions_) {
      Row& row = rows_.insert(timeline, time, sub);
      row.value = std::move(value);
      row.timestamp = time;
    } else if (Row* row = timeline.find(time, sub)) {
      rows_.will_change(*row);
      rows_.erase(*row);
    }
    return true;
  }

  /// Calls `bool visit(K& key, Timestamp time, std::int64_t sub, V& value)`.
  template <class Visitor>
  void scan(StoreQuery query, const ScanOptions& options, Visitor visit) {
    query.reverse = options.reverse;
    rows_.scan(query, [&](std::string_view bytes, Timestamp time, std::int64_t sub, V value, Timestamp) {
      K key = key_bytes_.read(bytes);
      return visit(key, time, sub, value);
    });
  }

 private:
  KeyBytes<K> key_bytes_;
  TimelineSpace<V> rows_;
  std::int64_t kept_ms_;
  bool keeps_deletions_;
};

}  // namespace millrace::detail
