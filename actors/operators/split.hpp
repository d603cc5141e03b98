#pragma once

#include <functional>
#include <vector>

#include "millrace/actors/operators/unary.hpp"

namespace millrace::detail {

template <class K, class V>
using BranchTest = std::function<bool(const Item<K, V>&)>;

/// Gives each record to the outlet of the first test that it passes, or else to the last outlet.
template <class K, class V>
class Split final : public Unary<Split<K, V>, K, V> {
 public:
  Split(OperatorContext& context, std::vector<BranchTest<K, V>> tests)
      : Split::Unary(context), tests_(std::move(tests)) {
    for (std::size_t number = 0; number <= tests_.size(); ++number) outlets_.add<K, V>(context, number);
  }

  void handle(Item<K, V>& item) {
    std::size_t branch = 0;
    while (branch < tests_.size() && !tests_[branch](item)) ++branch;
    outlets_.find<K, V>(branch)->emit(std::move(item));
  }

 private:
  std::vector<BranchTest<K, V>> tests_;
  OutletList outlets_;
};

}  // namespace millrace::detail
