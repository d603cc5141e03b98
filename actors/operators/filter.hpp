#pragma once

#include <cstdint>

#include "millrace/actors/operators/unary.hpp"

namespace millrace::detail {

enum class Shape : std::uint8_t { stream, table };

/// Keeps the records for which the predicate equals `expected`. In a table, a row that fails is deleted, and
/// a deletion passes untested.
template <class K, class V, class Predicate, Shape OfShape>
class Filter final : public Unary<Filter<K, V, Predicate, OfShape>, K, V> {
 public:
  Filter(OperatorContext& context, bool expected, Predicate predicate)
      : Filter::Unary(context), predicate_(std::move(predicate)), expected_(expected), out_(context) {}

  void handle(Item<K, V>& item) {
    if constexpr (OfShape == Shape::table) {
      if (item.value && !passes(item)) item.value.reset();
      out_.emit(std::move(item));
    } else {
      if (passes(item)) out_.emit(std::move(item));
    }
  }

 private:
  bool passes(const Item<K, V>& item) {
    return static_cast<bool>(call(predicate_, item.key, item.value)) == expected_;
  }

  Predicate predicate_;
  bool expected_;
  Outlet<K, V> out_;
};

}  // namespace millrace::detail
