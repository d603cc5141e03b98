#pragma once

#include "millrace/actors/operators/join_buffer.hpp"
#include "millrace/actors/operators/joiner.hpp"
#include "millrace/actors/operators/key_bytes.hpp"
#include "millrace/actors/operators/keyed_operator.hpp"
#include "millrace/actors/outlet.hpp"
#include "millrace/state/timeline_space.hpp"

namespace millrace::detail {

/// The outlet for a side's late records. The results go to outlet 0.
constexpr std::size_t late_outlet(std::size_t side) { return 1 + side; }

/// Joins the records of two streams, on the ports `left_side` and `right_side`, that have equal keys and are
/// close in time.
template <JoinKind Kind, class K, class L, class R, class F>
class StreamJoin final : public KeyedOperator {
 public:
  using Result = Joined<Kind, F, K, const std::optional<L>&, R>;

  StreamJoin(OperatorContext& context, Serde<K> key_serde, Serde<L> left_serde, Serde<R> right_serde,
             const JoinSpans& spans, F joiner)
      : KeyedOperator(context),
        key_serde_(key_serde),
        key_bytes_(std::move(key_serde)),
        buffer_(context, spans),
        joiner_(std::move(joiner)),
        out_(context),
        left_(context, std::move(left_serde)),
        right_(context, std::move(right_serde)) {}

  std::size_t process(std::size_t port, Batch& batch, std::size_t begin, std::size_t end) override {
    if (port == left_side) {
      return for_each_keyed<K, L>(batch, begin, end, key_bytes_, *this,
                                  [this](Item<K, L>& item) { accept(left_, right_, item); });
    }
    return for_each_keyed<K, R>(batch, begin, end, key_bytes_, *this,
                                [this](Item<K, R>& item) { accept(right_, left_, item); });
  }

  void end_tick() override {
    buffer_.end_tick();
    close_windows();
    buffer_.publish_next_closing();
  }

  /// A record is looked up on both sides.
  void prefetch(std::span<const std::string_view> keys) const {
    left_.records.prefetch(keys);
    right_.records.prefetch(keys);
  }
  [[nodiscard]] bool is_worth_prefetching() const { return left_.records.is_worth_prefetching(); }

 private:
  template <std::size_t Number, class V>
  struct Side {
    static constexpr std::size_t number = Number;
    /// Its records are results even without a partner.
    static constexpr bool is_outer =
        Kind == JoinKind::outer || (Kind == JoinKind::left && Number == left_side);

    Side(OperatorContext& context, Serde<V> serde)
        : records(context.store(), Number, std::move(serde)), late(context, late_outlet(Number)) {}

    TimelineSpace<V> records;
    Outlet<K, V> late;
    const std::optional<V> absent{};
  };

  template <class Own, class Other, class V>
  void accept(Own& own, Other& other, Item<K, V>& item) {
    if ((!Own::is_outer && !has_key(item)) || !has_value(item)) return;
    if (!item.key) return emit<Own>(std::move(item.key), item.value, other.absent, item.stamp);
    if (buffer_.observe(Own::number, item.stamp)) close_windows();

    const Timestamp time = item.stamp.timestamp;
    const Timestamp start = buffer_.start_of(Own::number, time);
    const Timestamp end = buffer_.end_of(Own::number, time);
    const std::string_view key = key_bytes_(*item.key);
    const auto& partners = other.records.load(key);
    // If partners are older than the horizon, the window has closed; those just at it are still to be seen.
    auto* partner = partners.lower_bound(start);
    const bool missed = partner != nullptr && partner->time <= std::min(end, other.records.horizon());
    if (missed) partner = partners.upper_bound(other.records.horizon());
    const bool matched = partner != nullptr && partner->time <= end;
    const bool retained = time > own.records.horizon();
    const bool waits = Own::is_outer && !matched && end >= buffer_.now();
    if (end < buffer_.closed_before() || !retained || missed) report_late(own, item);

    const std::optional<V>& value = retained || waits ? store(own, key, item, waits) : item.value;
    if (Own::is_outer && !matched && !waits) emit<Own>(std::move(item.key), value, other.absent, item.stamp);
    for (bool more = matched; more; partner = partner->next()) {
      if (Other::is_outer && partner->timestamp != no_time) {
        other.records.will_change(*partner);
        buffer_.stop_waiting(Other::number, *partner);
      }
      more = partner->next() != nullptr && partner->next()->time <= end;
      emit<Own>(more ? std::optional<K>{key_serde_.clone(*item.key)} : std::move(item.key), value,
                partner->value, {std::max(time, partner->time), item.stamp.trace});
    }
  }

  template <class Own, class V>
  const std::optional<V>& store(Own& own, std::string_view key, Item<K, V>& item, bool waits) {
    const Timestamp time = item.stamp.timestamp;
    auto& timeline = own.records.load(key);
    const auto* before = timeline.floor(time);
    auto& row = own.records.insert(timeline, time, before && before->time == time ? before->sub + 1 : 0);
    row.value = std::move(item.value);
    if (waits) buffer_.wait(Own::number, row, *item.stamp.trace);
    return row.value;
  }

  template <class Own, class V>
  void report_late(Own& own, const Item<K, V>& item) {
    context_.drop(DropReason::late);
    if (!context_.is_connected(late_outlet(Own::number))) return;
    own.late.emit(key_serde_.clone(*item.key), own.records.serde().clone(*item.value), item.stamp);
  }

  // The unmatched records are read from the store, so they go before it expires anything.
  void close_windows() {
    if constexpr (Kind != JoinKind::inner) {
      while (const auto closed = buffer_.pop_closed()) {
        context_.attempt_for(context_.trace_of_stored(closed->provenance), [&] {
          if (closed->side == left_side) {
            emit_unmatched(left_, right_, *closed);
          } else {
            emit_unmatched(right_, left_, *closed);
          }
        });
      }
    }
    left_.records.expire_before(buffer_.horizon(left_side));
    right_.records.expire_before(buffer_.horizon(right_side));
  }

  template <class Own, class Other>
  void emit_unmatched(Own& own, const Other& other, const JoinBuffer::Unmatched& closed) {
    const auto* row = own.records.load(closed.key).find(closed.time, closed.sub);
    if (row == nullptr)
      throw EnvironmentError("the join's store has lost a record that was waiting for a partner");
    emit<Own>(key_bytes_.read(closed.key), row->value, other.absent, {closed.time, context_.current});
  }

  template <class Own, class V, class Partner>
  void emit(std::optional<K>&& key, const std::optional<V>& value, const std::optional<Partner>& partner,
            Stamp stamp) {
    if constexpr (Own::number == left_side) {
      emit_result(std::move(key), value, partner, stamp);
    } else {
      emit_result(std::move(key), partner, value, stamp);
    }
  }

  void emit_result(std::optional<K>&& key, const std::optional<L>& left, const std::optional<R>& right,
                   Stamp stamp) {
    std::optional<Result> result{call_joiner<Kind>(joiner_, key, left, right)};
    out_.emit(std::move(key), std::move(result), stamp);
  }

  Serde<K> key_serde_;
  KeyBytes<K> key_bytes_;
  JoinBuffer buffer_;
  F joiner_;
  Outlet<K, Result> out_;
  Side<left_side, L> left_;
  Side<right_side, R> right_;
};

}  // namespace millrace::detail
