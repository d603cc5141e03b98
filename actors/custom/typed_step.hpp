#pragma once

#include <algorithm>
#include <numeric>
#include <span>

#include "millrace/actors/custom/actor_step.hpp"
#include "millrace/actors/outlet.hpp"

namespace millrace {

/// One of a batch's records: `key` and `value`, which are optionals, and `stamp.timestamp`.
template <class K, class V>
using BatchRecord = detail::Item<K, V>;

/// A view of a batch, which is never empty. It lasts until its turn ends, and its records may be moved from.
template <class K, class V>
using Records = std::span<BatchRecord<K, V>>;

namespace detail {

struct ActorDefinition {
  ActorOptions options;
  Spawner spawn;
};

template <class K, class V, class OutK, class OutV, bool TakesBatches>
class TypedActorStep final : public ActorStep {
 public:
  /// The serde is empty unless the actor uses timers.
  TypedActorStep(OperatorContext& context, ProcessorSetup setup, Serde<K> key_serde,
                 const ActorDefinition& actor)
      : ActorStep(context, std::move(setup), actor.options, actor.spawn),
        key_bytes_(std::move(key_serde)),
        out_(context) {}

  void emit(std::optional<OutK>&& key, std::optional<OutV>&& value) {
    emit_in_hand(std::move(key), std::move(value), stamp());
  }

  void emit(Record<OutK, OutV>&& record) {
    emit_in_hand(std::move(record.key), std::move(record.value), stamp(record.timestamp, record.headers));
  }

  template <class Key, class Value>
  void emit_for(const Item<K, V>& cause, Key&& key, Value&& value) {
    hold(index_of(cause), std::forward<Key>(key), std::forward<Value>(value), cause.stamp);
  }

  void turn_to(const Item<K, V>& record) {
    in_hand_ = index_of(record);
    pick_up(record);
  }

 private:
  std::size_t offer(Batch& batch, std::size_t begin, std::size_t end) override {
    Item<K, V>& first = static_cast<TypedBatch<K, V>&>(batch).items[begin];
    pick_up(first);
    if constexpr (TakesBatches) {
      batch_ = {&first, end - begin};
      in_hand_ = 0;
      ask(caf::make_message(batch_));
      return end;
    } else {
      ask(caf::make_message(Record<K, V>{std::move(first.key), std::move(first.value), first.stamp.timestamp,
                                         decode_headers(first.stamp.trace->headers)}));
      return begin + 1;
    }
  }

  void pick_up(const Item<K, V>& item) {
    context_.current = item.stamp.trace;
    const bool needs_key = setup().has_on_timer && item.key;
    take_in_hand(item.stamp.timestamp, needs_key ? NullableBytes{key_bytes_(*item.key)} : std::nullopt);
  }

  [[nodiscard]] std::size_t index_of(const Item<K, V>& record) const {
    if (std::less{}(&record, batch_.data()) || !std::less{}(&record, batch_.data() + batch_.size()))
      throw_foreign_record();
    return static_cast<std::size_t>(&record - batch_.data());
  }

  void emit_in_hand(std::optional<OutK>&& key, std::optional<OutV>&& value, Stamp given) {
    if (batch_.empty()) return out_.emit(std::move(key), std::move(value), given);
    hold(in_hand_, std::move(key), std::move(value), given);
  }

  template <class Key, class Value>
  void hold(std::size_t cause, Key&& key, Value&& value, Stamp given) {
    held_.emplace_back(batch_.size(), std::forward<Key>(key), std::forward<Value>(value), given);
    causes_.push_back(static_cast<std::uint32_t>(cause));
  }

  // A batch's results leave in the order of their records, whatever the order of the answers.
  void end_turn() override {
    if (std::exchange(batch_, {}).empty()) return;
    if (std::ranges::is_sorted(causes_)) {
      out_.emit_all(held_);
    } else {
      std::vector<std::size_t> order(held_.size());
      std::iota(order.begin(), order.end(), 0);
      std::ranges::sort(order, {}, [this](std::size_t each) { return std::pair{causes_[each], each}; });
      for (const std::size_t each : order) out_.emit(std::move(held_[each]));
      held_.clear();
    }
    causes_.clear();
  }

  caf::message message_of(const FiredTimer& timer, TimeKind kind) override {
    return caf::make_message(KeyTimer<K>{key_bytes_.read(timer.key), timer.name, kind, timer.due});
  }

  KeyBytes<K> key_bytes_;
  Outlet<OutK, OutV> out_;
  /// Empty unless a batch's turn is open.
  Records<K, V> batch_;
  std::size_t in_hand_ = 0;
  ItemArray<Item<OutK, OutV>> held_;
  /// For each of `held_`, its record's index in the batch.
  std::vector<std::uint32_t> causes_;
};

}  // namespace detail
}  // namespace millrace

template <class K, class V>
struct caf::allowed_unsafe_message_type<millrace::Records<K, V>> : std::true_type {};
