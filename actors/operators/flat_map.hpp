#pragma once

#include <iterator>
#include <optional>

#include "millrace/actors/outlet.hpp"
#include "millrace/actors/user_function.hpp"

namespace millrace::detail {

template <class Range>
concept Iterable = requires(Range& range) { std::ranges::begin(range) != std::ranges::end(range); };

template <class Range>
using ElementOf = std::iter_value_t<decltype(std::ranges::begin(std::declval<Range&>()))>;

template <class Range>
concept RangeOfPairs = Iterable<Range> && KeyValuePair<ElementOf<Range>>;

/// Emits each element of the range that the function returns: a value for the same key or, with `NewKeys`, a
/// pair. It can pause within a range, so one record may become millions in bounded memory.
template <class K, class V, class F, class Key, class Value, bool NewKeys>
class FlatMap final : public Operator {
 public:
  FlatMap(OperatorContext& context, F function)
      : Operator(context), function_(std::move(function)), out_(context) {}

  std::size_t process(std::size_t /*port*/, Batch& batch, std::size_t begin, std::size_t end) override {
    const std::size_t next = for_each<K, V>(batch, begin, end, [this](Item<K, V>& item) { expand(item); });
    return open_ ? next - 1 : next;
  }

 private:
  using Range = std::decay_t<ResultOf<F, K, V>>;

  /// Never moved, since the iterator may point into the range.
  struct Expansion {
    Expansion(F& function, Item<K, V>& item)
        : range(call(function, item.key, std::move(item.value))), at(std::ranges::begin(range)) {}

    Range range;
    decltype(std::ranges::begin(std::declval<Range&>())) at;
  };

  /// Ends the expansion even if its range throws.
  struct Closer {
    ~Closer() {
      if (open != nullptr) open->reset();
    }

    std::optional<Expansion>* open;
  };

  void expand(Item<K, V>& item) {
    if (open_) {
      context_.forgo_undo("some of its results have been sent on");
    } else {
      open_.emplace(function_, item);
    }
    Closer closer{&open_};
    for (auto& [range, at] = *open_; at != std::ranges::end(range);) {
      // A container's elements are ours to move; a view's may be someone else's.
      if constexpr (requires { range.clear(); }) {
        emit(item, std::ranges::iter_move(at));
      } else {
        emit(item, *at);
      }
      ++at;
      if (context_.blocked && !context_.can_undo()) {
        closer.open = nullptr;
        return;
      }
    }
  }

  template <class Element>
  void emit(const Item<K, V>& item, Element&& element) {
    if constexpr (NewKeys) {
      // NOLINTNEXTLINE(bugprone-use-after-move): each half is moved once
      out_.emit(std::forward<Element>(element).first, std::forward<Element>(element).second, item.stamp);
    } else {
      out_.emit(item.key, std::forward<Element>(element), item.stamp);
    }
  }

  F function_;
  Outlet<Key, Value> out_;
  std::optional<Expansion> open_;
};

}  // namespace millrace::detail
