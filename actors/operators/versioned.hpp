#pragma once

#include "millrace/actors/operators/key_bytes.hpp"
#include "millrace/actors/operators/keyed_operator.hpp"
#include "millrace/actors/operators/stream_clock.hpp"
#include "millrace/actors/operators/unary.hpp"
#include "millrace/state/timeline_space.hpp"

namespace millrace::detail {

/// Each key's values over time, as far back as `history_ms` before the newest update. It takes the first
/// `tags` space tags of the operator's store.
template <class V>
class Versions {
 public:
  using Row = TimelineRow<V>;

  static constexpr SpaceTag tags = 4;

  Versions(OperatorContext& context, Serde<V> serde, std::int64_t history_ms)
      : rows_(context.store(), main_space, std::move(serde), Retention::versioned),
        clock_(context, context.store(), main_space + 1),
        history_ms_(history_ms) {}

  /// Moves the value into its version, or returns null if it is older than the history.
  Row* put(std::string_view key, std::optional<V>& value, const Stamp& stamp) {
    if (clock_.observe(stamp)) expire();
    if (has_forgotten(stamp.timestamp)) return nullptr;
    Row& row = rows_.insert(rows_.load(key), stamp.timestamp);
    row.value = std::move(value);
    row.timestamp = stamp.timestamp;
    return &row;
  }

  /// The version that held at that time, or null. Beyond the history, only a key's latest version answers.
  const Row* as_of(std::string_view key, Timestamp time) {
    const Row* row = rows_.load(key).floor(time);
    return row != nullptr && has_forgotten(time) && row->next() != nullptr ? nullptr : row;
  }

  [[nodiscard]] bool has_forgotten(Timestamp time) const { return time < rows_.horizon(); }

  void end_tick() {
    if (clock_.end_tick()) expire();
  }

  [[nodiscard]] const TimelineSpace<V>& rows() const { return rows_; }

 private:
  void expire() { rows_.expire_before(shifted(clock_.now(), -history_ms_)); }

  TimelineSpace<V> rows_;
  StreamClock clock_;
  std::int64_t history_ms_;
};

/// Keeps a table's versions where they can be queried, and sends on every update that is within the history.
template <class K, class V>
class VersionedTable final : public KeyedOperator {
 public:
  VersionedTable(OperatorContext& context, Serde<K> key_serde, Serde<V> serde, std::int64_t history_ms)
      : KeyedOperator(context),
        key_bytes_(std::move(key_serde)),
        versions_(context, std::move(serde), history_ms),
        out_(context) {}

  std::size_t process(std::size_t /*port*/, Batch& batch, std::size_t begin, std::size_t end) override {
    return for_each_keyed<K, V>(batch, begin, end, key_bytes_, versions_.rows(),
                                [this](Item<K, V>& item) { handle(item); });
  }

  void handle(Item<K, V>& update) {
    const auto* row = versions_.put(key_bytes_(*update.key), update.value, update.stamp);
    if (row == nullptr) return context_.drop(DropReason::late);
    if (row->value) update.value = versions_.rows().serde().clone(*row->value);
    if (const bool superseded = row->next() != nullptr; superseded != update.stamp.trace->superseded) {
      Trace* trace = context_.trace_for({update.stamp.trace->origin});
      trace->headers = update.stamp.trace->headers;
      trace->superseded = superseded;
      update.stamp.trace = trace;
    }
    out_.emit(std::move(update));
  }

  void end_tick() override { versions_.end_tick(); }

 private:
  KeyBytes<K> key_bytes_;
  Versions<V> versions_;
  Outlet<K, V> out_;
};

/// Leaves out the updates of a versioned table that came after a newer version of their row.
template <class K, class V>
class LatestVersions final : public Unary<LatestVersions<K, V>, K, V> {
 public:
  explicit LatestVersions(OperatorContext& context) : LatestVersions::Unary(context), out_(context) {}

  void handle(Item<K, V>& update) {
    if (update.stamp.trace->superseded) return this->context_.drop(DropReason::late);
    out_.emit(std::move(update));
  }

 private:
  Outlet<K, V> out_;
};

}  // namespace millrace::detail
