#pragma once

#include "millrace/actors/operators/joiner.hpp"
#include "millrace/actors/operators/key_bytes.hpp"
#include "millrace/actors/operators/keyed_operator.hpp"
#include "millrace/actors/operators/replaced_rows.hpp"
#include "millrace/actors/operators/window_copies.hpp"
#include "millrace/actors/outlet.hpp"
#include "millrace/state/key_value_space.hpp"

namespace millrace::detail {

/// Joins each record of a stream, on port 0, with the current row of a table, whose updates come on port 1.
template <JoinKind Kind, class K, class V, class R, class F>
class StreamTableJoin final : public KeyedOperator {
 public:
  using Result = Joined<Kind, F, K, std::optional<V>, R>;

  StreamTableJoin(OperatorContext& context, Serde<K> key_serde, Serde<R> serde, WindowsKeptFor kept_for,
                  F joiner)
      : KeyedOperator(context),
        key_bytes_(std::move(key_serde)),
        table_(context.store(), main_space, serde),
        windows_(context, kept_for),
        joiner_(std::move(joiner)),
        out_(context) {
    if (context.get_lookup_group().exists())
      replaced_rows_.emplace(context, replaced_rows_tag, std::move(serde));
  }

  std::size_t process(std::size_t port, Batch& batch, std::size_t begin, std::size_t end) override {
    if (port == 0)
      return for_each_keyed<K, V>(batch, begin, end, key_bytes_, table_,
                                  [this](Item<K, V>& item) { join(item); });
    return for_each<K, R>(batch, begin, end, [this](Item<K, R>& update) { store(update); });
  }

  void end_tick() override {
    if (replaced_rows_) replaced_rows_->expire(*context_.current);
  }

  void flush() override { windows_.forget_expired(table_); }

 private:
  static constexpr SpaceTag replaced_rows_tag = 6;

  void join(Item<K, V>& item) {
    if ((Kind == JoinKind::inner && !has_key(item)) || !has_value(item)) return;
    emit_joined<Kind>(out_, joiner_, item, item.key ? look_up(item) : no_row_);
  }

  const std::optional<R>& look_up(const Item<K, V>& item) {
    const std::string_view key = key_bytes_(*item.key);
    const auto& row = table_.look_at(key);
    return replaced_rows_ ? replaced_rows_->get_value_at(key, row, item.stamp) : row.value;
  }

  void store(Item<K, R>& update) {
    auto& row = table_.load(key_bytes_(*update.key));
    windows_.note(update, row);
    if (replaced_rows_) replaced_rows_->record_update(row.key(), row.value, !update.value, update.stamp);
    row.value = std::move(update.value);
    row.timestamp = update.stamp.timestamp;
    table_.changed(row);
  }

  KeyBytes<K> key_bytes_;
  KeyValueSpace<R> table_;
  WindowCopies windows_;
  std::optional<ReplacedRows<R>> replaced_rows_;
  const std::optional<R> no_row_{};
  F joiner_;
  Outlet<K, Result> out_;
};

}  // namespace millrace::detail
