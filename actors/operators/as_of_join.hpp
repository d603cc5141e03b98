#pragma once

#include "millrace/actors/operators/grace_buffer.hpp"
#include "millrace/actors/operators/joiner.hpp"
#include "millrace/actors/operators/versioned.hpp"

namespace millrace::detail {

/// In milliseconds.
struct AsOfSpans {
  std::int64_t history = 0;
  std::int64_t grace = 0;
  std::int64_t idle_timeout = 0;
};

/// Joins each record of a stream, on port 0, with the row that a versioned table, on port 1, had at the
/// record's time.
template <JoinKind Kind, class K, class V, class R, class F>
class AsOfJoin final : public KeyedOperator {
 public:
  using Result = Joined<Kind, F, K, std::optional<V>, R>;

  /// The stream's serde is used only with a grace period.
  AsOfJoin(OperatorContext& context, Serde<K> key_serde, Serde<V> stream_serde, Serde<R> table_serde,
           const AsOfSpans& spans, F joiner)
      : KeyedOperator(context),
        key_bytes_(std::move(key_serde)),
        stream_serde_(std::move(stream_serde)),
        table_(context, std::move(table_serde), spans.history),
        joiner_(std::move(joiner)),
        out_(context) {
    if (spans.grace > 0) buffer_.emplace(context, Versions<R>::tags, spans.grace, spans.idle_timeout);
  }

  std::size_t process(std::size_t port, Batch& batch, std::size_t begin, std::size_t end) override {
    if (port == 0) {
      return for_each_keyed<K, V>(batch, begin, end, key_bytes_, table_.rows(),
                                  [this](Item<K, V>& item) { accept(item); });
    }
    return for_each_keyed<K, R>(batch, begin, end, key_bytes_, table_.rows(), [this](Item<K, R>& update) {
      if (!table_.put(key_bytes_(*update.key), update.value, update.stamp)) context_.drop(DropReason::late);
    });
  }

  void end_tick() override {
    if (buffer_) {
      buffer_->end_tick();
      join_due_records();
      buffer_->publish_next_release();
    }
    table_.end_tick();
  }

 private:
  void accept(Item<K, V>& item) {
    if ((Kind == JoinKind::inner && !has_key(item)) || !has_value(item)) return;
    if (!item.key) return emit_joined<Kind>(out_, joiner_, item, no_row_);
    if (!buffer_) return join(item);
    if (buffer_->observe(item.stamp)) join_due_records();
    if (buffer_->is_due(item.stamp.timestamp)) return join(item);
    buffer_->hold(key_bytes_(*item.key), stream_serde_.view(*item.value, scratch_), item.stamp);
  }

  void join_due_records() {
    while (const auto due = buffer_->release()) {
      context_.attempt_for(context_.trace_of_stored(due->provenance), [&] {
        Item<K, V> item{
            key_bytes_.read(due->key), stream_serde_.read(due->value), {due->timestamp, context_.current}};
        join(item);
      });
    }
  }

  void join(Item<K, V>& item) {
    const auto* version = table_.as_of(key_bytes_(*item.key), item.stamp.timestamp);
    if (version == nullptr && table_.has_forgotten(item.stamp.timestamp)) context_.drop(DropReason::late);
    emit_joined<Kind>(out_, joiner_, item, version != nullptr ? version->value : no_row_);
  }

  KeyBytes<K> key_bytes_;
  Serde<V> stream_serde_;
  Versions<R> table_;
  std::optional<GraceBuffer> buffer_;
  const std::optional<R> no_row_{};
  F joiner_;
  Outlet<K, Result> out_;
  std::string scratch_;
};

}  // namespace millrace::detail
