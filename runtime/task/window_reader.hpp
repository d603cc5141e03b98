#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "millrace/proto/windowed.hpp"
#include "millrace/runtime/task/store_reader.hpp"

namespace millrace {

/// Inclusive bounds. The default is all times.
struct TimeRange {
  Timestamp from = 0;
  Timestamp to = end_of_time;
};

namespace detail {

/// What the readers of windows and of sessions share.
template <class K, class V>
class WindowedReader {
 public:
  using Rows = std::vector<std::pair<Windowed<K>, V>>;

  /// Empty if the key has no such rows.
  [[nodiscard]] Rows fetch(const K& key, TimeRange times = {}, ScanOptions options = {}) const {
    return scan({.key = bytes(key)}, times, options);
  }

  /// Both keys are inclusive.
  [[nodiscard]] Rows range(const K& from, const K& to, TimeRange times = {}, ScanOptions options = {}) const {
    return scan({.from = bytes(from), .to = bytes(to)}, times, options);
  }

  [[nodiscard]] Rows all(TimeRange times = {}, ScanOptions options = {}) const {
    return scan({}, times, options);
  }

 protected:
  WindowedReader(StoreAccess access, StoreKind kind)
      : access_(std::move(access)), serdes_(access_.serdes<K, V>(kind)) {}

 private:
  [[nodiscard]] std::string bytes(const K& key) const { return bytes_of(serdes_.key_serde, key); }

  [[nodiscard]] Rows scan(StoreQuery query, TimeRange times, ScanOptions options) const {
    const bool sessions = access_.spec->kind == StoreKind::session;
    query.reverse = options.reverse;
    query.time_from = times.from;
    // A session's time is its end, so the bound on its start is applied here, and the limit after that.
    if (!sessions) query.time_to = times.to;
    if (!sessions || times.to == end_of_time) query.limit = options.limit;

    Rows rows;
    for (const StoreRow& row : access_.rows(query)) {
      const Timestamp start = sessions ? row.sub : row.time;
      const Timestamp end = sessions ? row.time : shifted(start, access_.spec->window_size);
      if (start > times.to || rows.size() == options.limit) continue;
      rows.emplace_back(Windowed<K>{serdes_.key_serde.read(row.key), start, end},
                        serdes_.value_serde.read(row.value));
    }
    return rows;
  }

  StoreAccess access_;
  Serdes<K, V> serdes_;
};

}  // namespace detail

/// Reads a window store's committed rows, over all partitions, by key and then by start. `fetch`, `range` and
/// `all` give the windows that start in the time range. Calls block. It must not outlive the node or test
/// driver that it came from.
template <class K, class V>
class WindowReader : public detail::WindowedReader<K, V> {
 public:
  explicit WindowReader(detail::StoreAccess access)
      : WindowReader::WindowedReader(std::move(access), detail::StoreKind::window) {}

  /// Empty if there is no such window, or it has expired.
  [[nodiscard]] std::optional<V> get(const K& key, Timestamp start) const {
    auto rows = this->fetch(key, {start, start});
    if (rows.empty()) return std::nullopt;
    return std::move(rows.front().second);
  }
};

/// Like WindowReader, for a session store. `fetch`, `range` and `all` give the sessions that overlap the time
/// range.
template <class K, class V>
class SessionReader : public detail::WindowedReader<K, V> {
 public:
  explicit SessionReader(detail::StoreAccess access)
      : SessionReader::WindowedReader(std::move(access), detail::StoreKind::session) {}

  /// Empty if there is no such session, or it has expired.
  [[nodiscard]] std::optional<V> get(const K& key, Timestamp start, Timestamp end) const {
    for (auto& [session, value] : this->fetch(key, {end, start})) {
      if (session.start == start && session.end == end) return std::move(value);
    }
    return std::nullopt;
  }
};

}  // namespace millrace
