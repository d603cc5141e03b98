#pragma once

#include <algorithm>
#include <cstdint>

#include "millrace/actors/operators/folds.hpp"
#include "millrace/actors/operators/key_bytes.hpp"
#include "millrace/actors/operators/keyed_operator.hpp"
#include "millrace/actors/operators/stream_clock.hpp"
#include "millrace/actors/operators/table_outlet.hpp"
#include "millrace/state/timer_space.hpp"

namespace millrace::detail {

struct ExpiryRules {
  std::int64_t time_to_live = 0;
  std::int64_t idle_timeout = 0;
};

/// Takes a table's updates as they are, deletions and older timestamps too.
template <class V>
struct ReplaceFold {
  using Input = V;

  template <class K>
  void operator()(const std::optional<K>& /*key*/, std::optional<V>&& value, std::optional<V>& row) {
    row = std::move(value);
  }
};

/// Folds each key's records into a row, and deletes the row when the clock reaches its timestamp plus the
/// time to live. A row's timer is not moved by newer records: it is set again when it finds the row still
/// alive.
template <class K, class A, class... Folds>
class ExpiringAggregate final : public KeyedOperator {
 public:
  ExpiringAggregate(OperatorContext& context, Serde<K> key_serde, Serde<A> serde, ExpiryRules rules,
                    FoldList<Folds...> folds)
      : KeyedOperator(context),
        time_to_live_(rules.time_to_live),
        key_bytes_(std::move(key_serde)),
        rows_(context.store(), main_space, std::move(serde)),
        clock_(context, context.store(), clock_tag, rules.idle_timeout),
        timers_(context.store(), timers_tag, &rows_),
        folds_(std::move(folds)),
        out_(context, rows_) {}

  std::size_t process(std::size_t port, Batch& batch, std::size_t begin, std::size_t end) override {
    return folds_.visit(port, [&]<class Fold>(Fold& fold) {
      return for_each_keyed<K, typename Fold::Input>(batch, begin, end, key_bytes_, rows_,
                                                     [&](auto& item) { add(fold, item); });
    });
  }

  void end_tick() override {
    clock_.end_tick();
    expire_rows();
    const Timestamp next_expiry = shifted(timers_.next_due(), time_to_live_);
    context_.hold_watermark(next_expiry);
    clock_.wake_for(next_expiry);
  }

  void flush() override { out_.flush(); }
  [[nodiscard]] std::size_t held_bytes() const override { return out_.held_bytes(); }

 private:
  static constexpr SpaceTag clock_tag = 1;
  static constexpr SpaceTag timers_tag = 4;

  template <class Fold, class V>
  void add(Fold& fold, Item<K, V>& item) {
    constexpr bool replaces = std::same_as<Fold, ReplaceFold<V>>;
    if (!has_key(item) || (!replaces && !has_value(item))) return;
    if (clock_.observe(item.stamp)) expire_rows();

    auto& row = rows_.load(key_bytes_(*item.key));
    const Timestamp time = item.stamp.timestamp;
    const bool needs_timer = !row.value || (replaces && time < row.timestamp);
    row.timestamp = needs_timer ? time : std::max(row.timestamp, time);
    fold(item.key, std::move(item.value), row.value);
    out_.changed(row, item.key, item.stamp.trace);
    if (!needs_timer || !row.value) return;
    timers_.set(time, row.key());
    expire_rows();
  }

  void expire_rows() {
    const Timestamp expired_up_to = shifted(clock_.now(), -time_to_live_);
    while (const std::optional<Timer> timer = timers_.pop(expired_up_to)) {
      auto& row = rows_.load(timer->id);
      if (!row.value) continue;
      if (row.timestamp > expired_up_to) {
        timers_.set(row.timestamp, timer->id);
        continue;
      }
      row.value.reset();
      row.timestamp += time_to_live_;
      std::optional<K> key{key_bytes_.read(timer->id)};
      out_.changed(row, key, context_.blameless());
    }
  }

  std::int64_t time_to_live_;
  KeyBytes<K> key_bytes_;
  KeyValueSpace<A> rows_;
  StreamClock clock_;
  TimerSpace timers_;
  FoldList<Folds...> folds_;
  TableOutlet<K, A> out_;
};

}  // namespace millrace::detail
