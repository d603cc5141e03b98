#pragma once

#include "millrace/actors/operators/filter.hpp"
#include "millrace/actors/operators/unary.hpp"

namespace millrace::detail {

template <class K, class V, class F>
class Map final : public Unary<Map<K, V, F>, K, V> {
 public:
  using Key = KeyOf<ResultOf<F, K, V>>;
  using Value = ValueOf<ResultOf<F, K, V>>;

  Map(OperatorContext& context, F function)
      : Map::Unary(context), function_(std::move(function)), out_(context) {}

  void handle(Item<K, V>& item) {
    auto pair = call(function_, item.key, std::move(item.value));
    out_.emit(std::forward<decltype(pair.first)>(pair.first),
              std::forward<decltype(pair.second)>(pair.second), item.stamp);
  }

 private:
  F function_;
  Outlet<Key, Value> out_;
};

/// A null value passes unchanged, unless this is a stream and the function takes an optional.
template <class K, class V, class F, Shape OfShape>
class MapValues final : public Unary<MapValues<K, V, F, OfShape>, K, V> {
 public:
  using Value = Owned<ResultOf<F, K, V>>;

  MapValues(OperatorContext& context, F function)
      : MapValues::Unary(context), function_(std::move(function)), out_(context) {}

  void handle(Item<K, V>& item) {
    if (!item.value && (OfShape == Shape::table || !sees_null_value<F, K, V>())) {
      return out_.emit(std::move(item.key), std::nullopt, item.stamp);
    }
    // The result may be a view of the key, so it is copied before the key moves.
    std::optional<Value> value{call(function_, item.key, std::move(item.value))};
    out_.emit(std::move(item.key), std::move(value), item.stamp);
  }

 private:
  F function_;
  Outlet<K, Value> out_;
};

template <class K, class V, class F>
class SelectKey final : public Unary<SelectKey<K, V, F>, K, V> {
 public:
  using Key = Owned<ConstResultOf<F, K, V>>;

  SelectKey(OperatorContext& context, F function)
      : SelectKey::Unary(context), function_(std::move(function)), out_(context) {}

  void handle(Item<K, V>& item) {
    out_.emit(call(function_, item.key, std::as_const(item.value)), std::move(item.value), item.stamp);
  }

 private:
  F function_;
  Outlet<Key, V> out_;
};

}  // namespace millrace::detail
