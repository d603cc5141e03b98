#pragma once

#include "millrace/actors/outlet.hpp"
#include "millrace/actors/user_function.hpp"

namespace millrace::detail {

/// The shell of an operator with one input. `Derived::handle(Item<K, V>&)` is inlined in the loop over a
/// batch.
template <class Derived, class K, class V>
class Unary : public Operator {
 public:
  std::size_t process(std::size_t /*port*/, Batch& batch, std::size_t begin, std::size_t end) final {
    return for_each<K, V>(batch, begin, end,
                          [this](Item<K, V>& item) { static_cast<Derived*>(this)->handle(item); });
  }

 private:
  friend Derived;

  explicit Unary(OperatorContext& context) : Operator(context) {}
};

}  // namespace millrace::detail
