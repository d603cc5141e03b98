#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <utility>

#include "millrace/actors/item_array.hpp"
#include "millrace/actors/trace.hpp"
#include "millrace/proto/copyable.hpp"
#include "millrace/proto/errors.hpp"

namespace millrace::detail {

struct Tick;

/// A record on its way between operators.
template <class K, class V>
struct Item {
  template <class Key, class Value>
  Item(Key&& new_key, Value&& new_value, Stamp new_stamp)
      : key(std::forward<Key>(new_key)), value(std::forward<Value>(new_value)), stamp(new_stamp) {}

  std::optional<K> key;
  std::optional<V> value;
  Stamp stamp;
};

/// The message between operators: a bounded run of one tick's records, as objects.
class Batch {
 public:
  Batch();
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  virtual ~Batch();

  [[nodiscard]] virtual std::size_t size() const = 0;
  virtual Stamp& stamp(std::size_t index) = 0;
  [[nodiscard]] virtual std::unique_ptr<Batch> copy() const = 0;

  std::shared_ptr<Tick> tick;
  /// The credit that it takes.
  std::size_t bytes = 0;
  bool ends_tick = false;
};

template <class K, class V>
class TypedBatch final : public Batch {
 public:
  [[nodiscard]] std::size_t size() const override { return items.size(); }
  Stamp& stamp(std::size_t index) override { return items[index].stamp; }

  [[nodiscard]] std::unique_ptr<Batch> copy() const override {
    if constexpr (is_copyable<K>() && is_copyable<V>()) {
      auto* const result = new TypedBatch;
      std::unique_ptr<Batch> owner{result};
      for (const Item<K, V>& item : items) result->items.emplace_back(items.size(), item);
      return owner;
    } else {
      throw Error("records that can only be moved reached a fork");  // the planner refuses this
    }
  }

  ItemArray<Item<K, V>> items;
};

}  // namespace millrace::detail
