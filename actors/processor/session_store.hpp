#pragma once

#include "millrace/actors/processor/timeline_view.hpp"

namespace millrace {

/// A task's partition of a store with a value for each key and session. It lasts as long as the processor,
/// and is for its calls only.
///
/// A scan calls `visit(key, start, end, value)` for the sessions that touch the span from `from` to `to`,
/// inclusive, by key, end and start. It is otherwise like a KeyValueStore's.
template <class K, class V>
class SessionStore final : public detail::TimelineView<K, V> {
 public:
  using SessionStore::TimelineView::TimelineView;

  /// A copy of the session's value. Empty if there is no session with just these bounds.
  std::optional<V> get(const K& key, Timestamp start, Timestamp end) {
    return this->copy_of(this->load(key).find(end, start));
  }

  /// A null value deletes the session. False if it has expired, which counts as a late record.
  bool put(const K& key, Timestamp start, Timestamp end, std::optional<V> value) {
    if (end < start) throw Error("a session can't end before it starts");
    return this->write(key, end, start, std::move(value));
  }

  template <class Visitor>
  void fetch(const K& key, Timestamp from, Timestamp to, Visitor visit, ScanOptions options = {}) {
    sessions({.key = this->bytes_of(key), .time_from = from}, to, visit, options);
  }

  template <class Visitor>
  void range(const K& first, const K& last, Timestamp from, Timestamp to, Visitor visit,
             ScanOptions options = {}) {
    sessions({.from = this->bytes_of(first), .to = this->bytes_of(last), .time_from = from}, to, visit,
             options);
  }

  template <class Visitor>
  void all(Timestamp from, Timestamp to, Visitor visit, ScanOptions options = {}) {
    sessions({.time_from = from}, to, visit, options);
  }

 private:
  template <class Visitor>
  void sessions(detail::StoreQuery query, Timestamp latest_start, Visitor& visit,
                const ScanOptions& options) {
    if (latest_start == end_of_time) query.limit = options.limit;
    detail::LimitedVisitor limited{visit, options};
    this->scan(std::move(query), options, [&](K& key, Timestamp end, Timestamp start, V& value) {
      return start > latest_start || limited(key, start, end, value);
    });
  }
};

template <class K, class V>
using SessionHandle = StoreHandle<SessionStore<K, V>>;

}  // namespace millrace
