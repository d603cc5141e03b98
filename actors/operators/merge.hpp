#pragma once

#include "millrace/actors/operators/unary.hpp"

namespace millrace::detail {

/// Its actor does the work, by taking all its inputs in order.
template <class K, class V>
class Merge final : public Unary<Merge<K, V>, K, V> {
 public:
  explicit Merge(OperatorContext& context) : Merge::Unary(context), out_(context) {}

  void handle(Item<K, V>& item) { out_.emit(std::move(item)); }

 private:
  Outlet<K, V> out_;
};

}  // namespace millrace::detail
