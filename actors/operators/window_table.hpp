#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "millrace/actors/operators/key_bytes.hpp"
#include "millrace/actors/operators/window_clock.hpp"
#include "millrace/actors/outlet.hpp"
#include "millrace/proto/prefetch.hpp"
#include "millrace/proto/windowed.hpp"

namespace millrace::detail {

/// The rows of a windowed aggregate. It sends on their changes: each at once, each row's last in an epoch
/// where the plan allows, or only the result of a window that has closed. It uses the rows' marks.
template <class K, class A>
class WindowTable {
 public:
  using Row = TimelineRow<A>;

  WindowTable(OperatorContext& context, Serde<K> key_serde, Serde<A> serde, WindowRules rules)
      : context_(context),
        rules_(std::move(rules)),
        key_bytes_(std::move(key_serde)),
        rows_(context.store(), main_space, std::move(serde)),
        clock_(context, rows_, rules_),
        out_(context),
        emits_updates_(context.is_connected(0) && !rules_.emits_on_close),
        coalesces_(context.may_coalesce()) {}

  [[nodiscard]] const WindowRules& rules() const { return rules_; }
  [[nodiscard]] const WindowClock& clock() const { return clock_; }
  [[nodiscard]] const KeyBytes<K>& key_bytes() const { return key_bytes_; }
  [[nodiscard]] const TimelineSpace<A>& rows() const { return rows_; }
  [[nodiscard]] std::optional<A> copy_of(const Row& row) const { return rows_.serde().clone(*row.value); }

  /// Call before `load`, since it may expire rows.
  void observe(const Stamp& stamp) {
    if (clock_.observe(stamp)) close_windows();
  }

  Timeline<A>& load(const K& key) { return rows_.load(key_bytes_(key)); }

  /// Adds a row with no value, where there is none. `changed` must follow.
  Row& open(Timeline<A>& timeline, Timestamp time, std::int64_t sub = 0) {
    Row& row = rows_.insert(timeline, time, sub);
    clock_.opened(row);
    if (emits_updates_ && coalesces_) hold(row, true);
    return row;
  }

  /// Call before a row that was not just opened is changed, moved from or removed.
  void will_change(Row& row) { rows_.will_change(row); }

  /// Stores a row's new value and timestamp, or removes the row if it has no value.
  void changed(Row& row) {
    if (!row.value) return remove(row);
    rows_.changed(row);
    if (!emits_updates_) return;
    if (!coalesces_) return emit(row, copy_of(row), context_.current);
    if (row.mark == 0) hold(row, false);
    held_[row.mark - 1].provenance.take_from(*context_.current);
  }

  /// Folds a record into a window of fixed size.
  template <class Fold, class Value>
  void update(Row& row, Fold& fold, const std::optional<K>& key, Value&& value, Timestamp timestamp) {
    will_change(row);
    row.timestamp = std::max(row.timestamp, timestamp);
    fold(key, std::forward<Value>(value), row.value);
    changed(row);
  }

  void remove(Row& row) {
    const bool was_never_sent = row.mark != 0 && held_[row.mark - 1].is_new;
    if (row.mark != 0) release(row);
    if (emits_updates_ && !was_never_sent) emit(row, std::nullopt, context_.current);
    clock_.removed(row);
    rows_.erase(row);
  }

  /// Sends a deletion for a row that is about to change, if every update is wanted.
  void retract(const Row& row) {
    if (emits_updates_ && !coalesces_) emit(row, std::nullopt, context_.current);
  }

  void end_tick() {
    if (clock_.end_tick()) close_windows();
    clock_.publish_next_closing();
  }

  void flush() {
    for (std::size_t index = 0; Held& held : held_) {
      prefetch_start(item_ahead(held_, index++).row);
      held.row->mark = 0;
      emit(*held.row, copy_of(*held.row), context_.trace_for(held.provenance));
    }
    held_.clear();
  }

  [[nodiscard]] std::size_t held_bytes() const { return held_.size() * sizeof(Held); }

 private:
  struct Held {
    Row* row;
    /// It was made in this epoch, so nothing downstream knows it.
    bool is_new;
    Provenance provenance;
  };

  void hold(Row& row, bool is_new) {
    held_.push_back({&row, is_new, {}});
    row.mark = static_cast<std::uint32_t>(held_.size());
  }

  void release(const Row& row) {
    if (row.mark != held_.size()) {
      held_.back().row->mark = row.mark;
      held_[row.mark - 1] = std::move(held_.back());
    }
    held_.pop_back();
  }

  void close_windows() {
    while (const std::optional<Timer> closed = clock_.next_closed()) {
      const Row* row = rows_.load(closed->id).floor(closed->due);
      if (row == nullptr) throw EnvironmentError("the aggregate's store has lost a window that was open");
      emit(*row, copy_of(*row), context_.blameless());
    }
  }

  void emit(const Row& row, std::optional<A>&& value, const Trace* trace) {
    const Timestamp start = rules_.sessions ? row.sub : row.time;
    const Timestamp end = rules_.sessions ? row.time : shifted(start, rules_.size);
    out_.emit(Windowed<K>{key_bytes_.read(row.key()), start, end}, std::move(value), {row.timestamp, trace});
  }

  OperatorContext& context_;
  WindowRules rules_;
  KeyBytes<K> key_bytes_;
  TimelineSpace<A> rows_;
  WindowClock clock_;
  Outlet<Windowed<K>, A> out_;
  bool emits_updates_;
  bool coalesces_;
  std::vector<Held> held_;
};

}  // namespace millrace::detail
