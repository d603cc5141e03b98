#pragma once

#include "millrace/actors/processor/timeline_view.hpp"

namespace millrace {

/// A task's partition of a store that knows what each key's value was at any time in its history. It lasts as
/// long as the processor, and is for its calls only.
template <class K, class V>
class VersionedStore final : public detail::TimelineView<K, V> {
 public:
  using VersionedStore::TimelineView::TimelineView;

  /// A copy of the version that held at this time. Empty if there was none, or if the time is before the
  /// history and the key has changed since.
  std::optional<Version<V>> get(const K& key, Timestamp as_of = end_of_time) {
    const auto* row = this->load(key).floor(as_of);
    if (row == nullptr || !row->value) return std::nullopt;
    if (as_of < this->horizon() && row->next() != nullptr) return std::nullopt;
    return Version<V>{*this->copy_of(row), row->time};
  }

  /// A null value deletes the key from this time on. False if the time is before the history, which counts as
  /// a late record.
  bool put(const K& key, std::optional<V> value, Timestamp valid_from) {
    return this->write(key, valid_from, 0, std::move(value));
  }
};

template <class K, class V>
using VersionedHandle = StoreHandle<VersionedStore<K, V>>;

}  // namespace millrace
