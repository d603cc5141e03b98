#pragma once

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "millrace/actors/batch.hpp"
#include "millrace/actors/heap_bytes.hpp"
#include "millrace/actors/operator.hpp"

namespace millrace::detail {

/// The sending end of an operator's typed channels: it gathers records, and sends a batch to each child when
/// it is full or the tick ends.
class OutletBase {
 public:
  OutletBase(OperatorContext& context, std::size_t number);
  OutletBase(const OutletBase&) = delete;
  OutletBase& operator=(const OutletBase&) = delete;
  virtual ~OutletBase();

  void send(bool ends_tick);

 protected:
  virtual std::unique_ptr<Batch> take() = 0;
  virtual void withdraw_last() = 0;

  void on_emitted();
  const Trace* record_fork(const Trace* trace);

  std::size_t bytes_ = 0;
  /// The size from which each record is followed by `on_emitted`.
  std::size_t look_at_ = 0;
  bool records_forks_ = false;

 private:
  void send_if_full();

  OperatorContext& context_;
  std::size_t number_;
  std::size_t full_at_ = 0;
  std::size_t seen_bytes_ = 0;
};

template <class K, class V>
class Outlet final : public OutletBase {
 public:
  explicit Outlet(OperatorContext& context, std::size_t number = 0) : OutletBase(context, number) {}

  /// The key and value are anything that makes a `std::optional` of their type.
  template <class Key, class Value>
  void emit(Key&& key, Value&& value, Stamp stamp) {
    if (records_forks_) stamp.trace = record_fork(stamp.trace);
    const auto& item =
        items_.emplace_back(expected_, std::forward<Key>(key), std::forward<Value>(value), stamp);
    bytes_ += weight_of(item);
    if (bytes_ >= look_at_) on_emitted();
  }

  void emit(Item<K, V>&& item) { emit(std::move(item.key), std::move(item.value), item.stamp); }

  /// Leaves `items` empty. Where it can, it takes the array instead of moving each item.
  void emit_all(ItemArray<Item<K, V>>& items) {
    if (records_forks_ || !items_.empty()) {
      for (Item<K, V>& item : items) emit(std::move(item));
      return items.clear();
    }
    items_.swap(items);
    for (const Item<K, V>& item : items_) bytes_ += weight_of(item);
    if (bytes_ >= look_at_) on_emitted();
  }

 private:
  /// Call for each of `items_` in turn.
  std::size_t weight_of(const Item<K, V>& item) {
    const std::size_t without_value = sizeof(item) + heap_bytes(item.key);
    if constexpr (requires { item.value->ByteSizeLong(); }) {
      // Sizing a Protobuf message walks all of it, so one stands for the next few.
      if ((&item - items_.data()) % 8 == 0) sampled_bytes_ = heap_bytes(item.value);
      return without_value + sampled_bytes_;
    } else {
      return without_value + heap_bytes(item.value);
    }
  }

  std::unique_ptr<Batch> take() override {
    auto* const batch = new TypedBatch<K, V>;
    expected_ = std::max(items_.size() + (items_.size() / 8), expected_ - (expected_ / 8));
    batch->items.swap(items_);
    return std::unique_ptr<Batch>{batch};
  }

  void withdraw_last() override { items_.pop_back(); }

  ItemArray<Item<K, V>> items_;
  std::size_t expected_ = 1;
  std::size_t sampled_bytes_ = 0;
};

/// Owns the outlets of an operator that has a variable number of them.
class OutletList {
 public:
  OutletList();
  OutletList(const OutletList&) = delete;
  OutletList& operator=(const OutletList&) = delete;
  ~OutletList();

  /// Creates the outlet with this number.
  template <class K, class V>
  void add(OperatorContext& context, std::size_t number) {
    adopt(number, new Outlet<K, V>{context, number});
  }

  /// Returns null unless `add<K, V>` was called with this number.
  template <class K, class V>
  [[nodiscard]] Outlet<K, V>* find(std::size_t number) const {
    return number < outlets_.size() ? static_cast<Outlet<K, V>*>(outlets_[number].get()) : nullptr;
  }

 private:
  void adopt(std::size_t number, OutletBase* outlet);

  std::vector<std::unique_ptr<OutletBase>> outlets_;
};

}  // namespace millrace::detail
