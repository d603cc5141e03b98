#pragma once

#include "millrace/actors/processor/timeline_view.hpp"

namespace millrace {

/// A task's partition of a store with a value for each key and window, which is known by its start. It lasts
/// as long as the processor, and is for its calls only.
///
/// A scan calls `visit(key, start, value)` for the windows that start from `from` to `to`, inclusive, by key
/// and start. It is otherwise like a KeyValueStore's.
template <class K, class V>
class WindowStore final : public detail::TimelineView<K, V> {
 public:
  using WindowStore::TimelineView::TimelineView;

  /// A copy of the window's value. Empty if it has none.
  std::optional<V> get(const K& key, Timestamp start) { return this->copy_of(this->load(key).find(start)); }

  /// A null value deletes the window. False if it has expired, which counts as a late record.
  bool put(const K& key, Timestamp start, std::optional<V> value) {
    return this->write(key, start, 0, std::move(value));
  }

  template <class Visitor>
  void fetch(const K& key, Timestamp from, Timestamp to, Visitor visit, ScanOptions options = {}) {
    windows({.key = this->bytes_of(key), .time_from = from, .time_to = to}, visit, options);
  }

  template <class Visitor>
  void range(const K& first, const K& last, Timestamp from, Timestamp to, Visitor visit,
             ScanOptions options = {}) {
    windows({.from = this->bytes_of(first), .to = this->bytes_of(last), .time_from = from, .time_to = to},
            visit, options);
  }

  template <class Visitor>
  void all(Timestamp from, Timestamp to, Visitor visit, ScanOptions options = {}) {
    windows({.time_from = from, .time_to = to}, visit, options);
  }

 private:
  template <class Visitor>
  void windows(detail::StoreQuery query, Visitor& visit, const ScanOptions& options) {
    query.limit = options.limit;
    detail::LimitedVisitor limited{visit, options};
    this->scan(std::move(query), options,
               [&](K& key, Timestamp start, std::int64_t, V& value) { return limited(key, start, value); });
  }
};

template <class K, class V>
using WindowHandle = StoreHandle<WindowStore<K, V>>;

}  // namespace millrace
