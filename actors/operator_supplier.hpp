#pragma once

#include <functional>
#include <memory>
#include <type_traits>

#include "millrace/actors/operator.hpp"
#include "millrace/proto/type_erasure.hpp"

namespace millrace::detail {

/// Names an operator class in an argument list.
template <class T>
using OperatorType = std::type_identity<T>;

/// Passes an operator class, and the user's function if it has one, from a DSL template to the non-template
/// code that adds the operator to the graph. That code computes the `Parameters`, such as serdes. The class
/// is constructed as `T(context, parameters..., function)`, so each task gets its own copy of the function.
///
/// A supplier refers to the function without owning it. Use one that has a function only as an argument, and
/// make at most one factory from it.
template <class... Parameters>
class OperatorSupplier {
 public:
  using Factory = std::function<std::unique_ptr<Operator>(OperatorContext&, const Parameters&...)>;

  template <class T>
  constexpr OperatorSupplier(OperatorType<T> /*type*/) : create_(create<T>) {}

  template <class T, class F>
    requires(!std::is_reference_v<F>)
  OperatorSupplier(OperatorType<T> /*type*/, F&& function)
      : create_(create_with_function<T, F>),
        function_(static_cast<void*>(std::addressof(function))),
        move_function_(move_to_heap<F>),
        delete_function_(delete_object<F>) {}

  /// Returns a factory, into which it moves the function.
  [[nodiscard]] Factory make_factory() const {
    std::shared_ptr<const void> function;
    if (function_ != nullptr) function.reset(move_function_(function_), delete_function_);
    return [create = create_, function](OperatorContext& context, const Parameters&... parameters) {
      return std::unique_ptr<Operator>{create(function.get(), context, parameters...)};
    };
  }

  /// Like `make_factory`, but the factory also has copies of `parameters`.
  [[nodiscard]] OperatorFactory bind(const Parameters&... parameters) const {
    return [factory = make_factory(), parameters...](OperatorContext& context) {
      return factory(context, parameters...);
    };
  }

 private:
  template <class T>
  static Operator* create(const void* /*function*/, OperatorContext& context,
                          const Parameters&... parameters) {
    return new T(context, parameters...);
  }

  template <class T, class F>
  static Operator* create_with_function(const void* function, OperatorContext& context,
                                        const Parameters&... parameters) {
    return new T(context, parameters..., *static_cast<const F*>(function));
  }

  Operator* (*create_)(const void* function, OperatorContext&, const Parameters&...);
  void* function_ = nullptr;
  const void* (*move_function_)(void* function) = nullptr;
  void (*delete_function_)(const void* function) = nullptr;
};

}  // namespace millrace::detail
