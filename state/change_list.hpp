#pragma once

#include <cstdint>
#include <vector>

namespace millrace::detail {

/// Takes an item out of a list in constant time. `number_of(item)` refers to its place in the list, counted
/// from 1, and is 0 for an item that is not listed.
template <class Item, class NumberOf>
void delist(std::vector<Item>& list, const Item& item, NumberOf number_of) {
  const std::uint32_t number = number_of(item);
  if (number == 0) return;
  number_of(list.back()) = number;
  number_of(item) = 0;
  list[number - 1] = list.back();
  list.pop_back();
}

}  // namespace millrace::detail
