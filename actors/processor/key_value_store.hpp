#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "millrace/actors/processor/due_rows.hpp"
#include "millrace/actors/processor/store_view.hpp"

namespace millrace {

template <class K, class V>
struct KeyValueStoreOptions {
  Serde<K> key_serde{};
  Serde<V> value_serde{};
  /// Keeps the rows in memory instead of RocksDB. They still have a changelog.
  bool in_memory = false;
  /// If set, a row is deleted this long after it was last written.
  std::optional<std::chrono::milliseconds> time_to_live{};
  TimeKind expires_by = TimeKind::stream;
};

/// A task's partition of a key-value store. It lasts as long as the processor, and is for its calls only.
///
/// A scan calls `visit(key, value)` with a copy of each row, in the order of the keys' bytes, until that
/// returns false; it may return nothing. It may forward and change the store, but may not meet the keys that
/// it adds.
template <class K, class V>
class KeyValueStore final : public detail::StoreView {
 public:
  KeyValueStore(detail::OperatorContext& context, detail::Store& store, Serde<K> key_serde,
                Serde<V> value_serde, std::optional<std::chrono::milliseconds> time_to_live,
                TimeKind expires_by)
      : StoreView(context),
        key_bytes_(std::move(key_serde)),
        rows_(store, detail::main_space, std::move(value_serde)),
        expires_by_(expires_by) {
    if (!time_to_live) return;
    time_to_live_ = time_to_live->count();
    expiries_.emplace(store, detail::main_space + 1, rows_);
  }

  /// A copy of the key's value. Empty if it has none.
  std::optional<V> get(const K& key) {
    const Entry& row = load(key);
    return row.value ? std::optional<V>{rows_.serde().clone(*row.value)} : std::nullopt;
  }

  bool contains(const K& key) { return load(key).value.has_value(); }

  /// A null value deletes the row.
  void put(const K& key, std::optional<V> value) {
    if (!value) return static_cast<void>(erase(key));
    Entry& row = load(key);
    renew(row);
    row.value = std::move(value);
  }

  /// The key's value, to change in place; a new row starts as `initial`. It counts as written. The reference
  /// lasts until the row is deleted, or the processor's call returns.
  V& edit(const K& key, V initial = {}) {
    Entry& row = load(key);
    renew(row);
    if (!row.value) row.value.emplace(std::move(initial));
    return *row.value;
  }

  /// Deletes the row, and returns its value. Empty if there was none.
  std::optional<V> erase(const K& key) { return remove(load(key)); }

  template <class Visitor>
  void all(Visitor visit, ScanOptions options = {}) {
    scan({}, visit, options);
  }

  /// Both bounds are inclusive.
  template <class Visitor>
  void range(const K& from, const K& to, Visitor visit, ScanOptions options = {}) {
    const std::string first{key_bytes_(from)};
    const std::string last{key_bytes_(to)};
    scan({.from = first, .to = last}, visit, options);
  }

  /// The rows whose keys' bytes start with those of `start`.
  template <class Visitor>
  void prefix(const K& start, Visitor visit, ScanOptions options = {}) {
    const std::string bytes{key_bytes_(start)};
    scan({.prefix = bytes}, visit, options);
  }

 private:
  using Entry = typename detail::KeyValueSpace<V>::Entry;

  // Rows are swept once a tick, so each read checks for itself, and the result does not depend on batches.
  [[nodiscard]] bool has_expired(Timestamp expiry) const {
    const detail::OperatorContext& context = user();
    return expiries_ && expiry <= detail::time_in_hand(context, expires_by_);
  }

  Entry& load(const K& key) {
    Entry& row = rows_.load(key_bytes_(key));
    if (has_expired(row.timestamp)) remove(row);
    return row;
  }

  void renew(Entry& row) {
    rows_.changed(row);
    if (expiries_) expiries_->set(row, shifted(detail::time_of_writing(user(), expires_by_), time_to_live_));
  }

  std::optional<V> remove(Entry& row) {
    if (!row.value) return std::nullopt;
    if (expiries_) expiries_->forget(row);
    rows_.changed(row);
    return std::exchange(row.value, std::nullopt);
  }

  template <class Visitor>
  void scan(detail::KeyScan keys, Visitor& visit, const ScanOptions& options) {
    keys.reverse = options.reverse;
    detail::LimitedVisitor limited{visit, options};
    rows_.scan(keys, [&](std::string_view key, V&& value, Timestamp expiry) {
      return has_expired(expiry) || limited(key_bytes_.read(key), std::move(value));
    });
  }

  void end_tick() override {
    if (!expiries_) return;
    const Timestamp now = detail::time_in_hand(user(), expires_by_);
    while (Entry* row = expiries_->pop(now)) remove(*row);
    if (expires_by_ == TimeKind::wall) user().wake_at(expiries_->next_due());
  }

  detail::KeyBytes<K> key_bytes_;
  detail::KeyValueSpace<V> rows_;
  std::optional<detail::DueRows<V>> expiries_;
  std::int64_t time_to_live_ = 0;
  TimeKind expires_by_;
};

template <class K, class V>
using KeyValueHandle = StoreHandle<KeyValueStore<K, V>>;

}  // namespace millrace
