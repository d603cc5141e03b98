#pragma once

#include <caf/config.hpp>
#include <caf/detail/init_fun_factory.hpp>
#include <caf/detail/type_traits.hpp>
#include <memory>
#include <tuple>
#include <type_traits>
#include <utility>

// To spawn a function that takes no argument but `self`, CAF 0.17 dereferences a null
// `std::shared_ptr<std::tuple<>>`, which libstdc++'s assertions turn into an abort. This specialisation of
// its factory passes a valid empty tuple instead, and so covers every form of `spawn`.
#if CAF_VERSION < 1800

namespace millrace::detail {

template <class F>
using CafCallableTrait = typename caf::detail::get_callable_trait<F>::type;

/// CAF takes a first parameter of pointer type for `self`.
template <class F>
concept TakesSelfPointer =
    std::is_pointer_v<typename caf::detail::tl_head<typename CafCallableTrait<F>::arg_types>::type>;

template <class F>
concept TakesNoSpawnArguments =
    caf::detail::tl_size<typename CafCallableTrait<F>::arg_types>::value == (TakesSelfPointer<F> ? 1U : 0U);

}  // namespace millrace::detail

namespace caf::detail {

// NOLINTBEGIN(readability-identifier-naming): CAF's names
template <class Base, class F>
  requires millrace::detail::TakesNoSpawnArguments<F>
class init_fun_factory<Base, F> {
 public:
  using ptr_type = std::unique_ptr<init_fun_factory_helper_base>;
  using fun = unique_function<behavior(local_actor*)>;

  ptr_type make(F function) {
    using Result = typename millrace::detail::CafCallableTrait<F>::result_type;
    using Helper = init_fun_factory_helper<Base, F, std::unique_ptr<std::tuple<>>,
                                           std::is_convertible_v<Result, behavior>,
                                           millrace::detail::TakesSelfPointer<F>>;
    return std::make_unique<Helper>(std::move(function), std::make_unique<std::tuple<>>());
  }

  fun operator()(F function) { return fun{make(std::move(function)).release()}; }
};
// NOLINTEND(readability-identifier-naming)

}  // namespace caf::detail

#endif
