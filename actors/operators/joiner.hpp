#pragma once

#include <cstdint>

#include "millrace/actors/outlet.hpp"
#include "millrace/actors/user_function.hpp"

namespace millrace::detail {

enum class JoinKind : std::uint8_t { inner, left, outer };

/// What a joiner gets for one side: an optional if that side may be absent.
template <bool MayBeAbsent, class Optional>
decltype(auto) join_side(Optional&& side) {
  return value_argument<MayBeAbsent>(std::forward<Optional>(side));
}

template <JoinKind Kind, class Left>
using LeftArgument = decltype(join_side<Kind == JoinKind::outer>(std::declval<Left>()));
template <JoinKind Kind, class R>
using RightArgument = decltype(join_side<Kind != JoinKind::inner>(std::declval<const std::optional<R>&>()));

/// F takes (left, right) or (key, left, right). `Left` is a `std::optional<V>`, or a const reference to one.
template <class F, JoinKind Kind, class K, class Left, class R>
concept Joiner = std::invocable<F&, LeftArgument<Kind, Left>, RightArgument<Kind, R>> ||
                 std::invocable<F&, const K&, LeftArgument<Kind, Left>, RightArgument<Kind, R>>;

template <JoinKind Kind, class F, class K, class Left, class R>
decltype(auto) call_joiner(F& joiner, const std::optional<K>& key, Left&& left,
                           const std::optional<R>& right) {
  constexpr bool outer = Kind == JoinKind::outer;
  constexpr bool inner = Kind == JoinKind::inner;
  if constexpr (std::invocable<F&, LeftArgument<Kind, Left>, RightArgument<Kind, R>>) {
    return joiner(join_side<outer>(std::forward<Left>(left)), join_side<!inner>(right));
  } else {
    return joiner(key_argument<FirstSeesNull<F, K, LeftArgument<Kind, Left>, RightArgument<Kind, R>>>(key),
                  join_side<outer>(std::forward<Left>(left)), join_side<!inner>(right));
  }
}

template <JoinKind Kind, class F, class K, class Left, class R>
using Joined =
    Owned<decltype(call_joiner<Kind>(std::declval<F&>(), std::declval<const std::optional<K>&>(),
                                     std::declval<Left>(), std::declval<const std::optional<R>&>()))>;

/// Joins a stream's record, from which it moves, with a table's row.
template <JoinKind Kind, class K, class Result, class F, class V, class R>
void emit_joined(Outlet<K, Result>& out, F& joiner, Item<K, V>& item, const std::optional<R>& row) {
  if (Kind == JoinKind::inner && !row) return;
  std::optional<Result> result{call_joiner<Kind>(joiner, item.key, std::move(item.value), row)};
  out.emit(std::move(item.key), std::move(result), item.stamp);
}

}  // namespace millrace::detail
