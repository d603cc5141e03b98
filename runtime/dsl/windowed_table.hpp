#pragma once

#include <concepts>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "millrace/actors/operators/hopping_windows.hpp"
#include "millrace/actors/operators/session_windows.hpp"
#include "millrace/actors/operators/sliding_windows.hpp"
#include "millrace/actors/operators/window_aggregate.hpp"
#include "millrace/runtime/dsl/aggregate_inputs.hpp"
#include "millrace/runtime/dsl/table.hpp"
#include "millrace/runtime/dsl/windows.hpp"

namespace millrace {
namespace detail {

struct WindowedOutputs {
  OutputHandle table;
  /// The late records of each input.
  std::vector<OutputHandle> late;
};

}  // namespace detail

/// The result of a windowed aggregate: an ordinary table, which also offers its inputs' late records.
template <class K, class A, class... Values>
class WindowedTable : public Table<Windowed<K>, A> {
 public:
  explicit WindowedTable(detail::WindowedOutputs outputs)
      : Table<Windowed<K>, A>(outputs.table), late_(std::move(outputs.late)) {}

  /// The records that missed any of their windows. They are counted as dropped, whether or not this is used.
  /// A cogroup's streams are numbered from 0.
  template <std::size_t Input = 0>
  [[nodiscard]] auto late() const {
    return Stream<K, std::tuple_element_t<Input, std::tuple<Values...>>>{late_[Input]};
  }

 private:
  std::vector<detail::OutputHandle> late_;
};

namespace detail {

template <class Windows>
concept WindowKind = std::same_as<Windows, TumblingWindows> || std::same_as<Windows, HoppingWindows> ||
                     std::same_as<Windows, SlidingWindows> || std::same_as<Windows, SessionWindows>;

template <class Windows>
constexpr bool check_windows() {
  constexpr bool fits = WindowKind<Windows>;
  static_assert(fits, "windowed_by takes TumblingWindows, HoppingWindows, SlidingWindows or SessionWindows");
  return fits;
}

template <class Windows>
inline constexpr bool are_sessions = std::same_as<Windows, SessionWindows>;

/// A record is in several of these windows, so its functions get it as const.
template <class Windows>
inline constexpr bool overlap =
    std::same_as<Windows, HoppingWindows> || std::same_as<Windows, SlidingWindows>;

/// Stands in for the merge of an aggregate that has no sessions.
struct NoMerge {};

template <class Windows, class F, class K, class V, class A>
constexpr bool check_aggregator_in() {
  constexpr bool may_share = !overlap<Windows> || !Aggregator<F, K, V, A> ||
                             RecordFunction<F, K, const V&, A&> || RecordFunction<F, K, const V&, A>;
  static_assert(may_share, "a record is in several windows, so the aggregator must take its value as const&");
  return check_aggregator<F, K, V, A>() && may_share;
}

template <class Merger, class K, class A>
constexpr bool check_merger() {
  constexpr bool fits = SessionMerger<Merger, K, A>;
  static_assert(fits, "sessions need a merger: A([key,] A so_far, A other), or void(A& so_far, A other)");
  return fits;
}

template <class Windows, class Merge>
auto scheme_of([[maybe_unused]] Merge merge) {
  if constexpr (are_sessions<Windows>) {
    return SessionScheme<Merge>{std::move(merge)};
  } else if constexpr (std::same_as<Windows, SlidingWindows>) {
    return SlidingScheme{};
  } else if constexpr (std::same_as<Windows, HoppingWindows>) {
    return HoppingScheme{};
  } else {
    return TumblingScheme{};
  }
}

/// Makes the serde of a windowed table's keys from that of the inner keys.
using WindowedSerdeFactory = AnySerde (*)(const AnySerde& inner, std::chrono::milliseconds window_size);

template <class K, bool AreSessions>
AnySerde make_windowed_serde(const AnySerde& inner, [[maybe_unused]] std::chrono::milliseconds window_size) {
  if constexpr (AreSessions) {
    return Serde<Windowed<K>>{SessionWindowedSerde<K>{inner}};
  } else {
    return Serde<Windowed<K>>{TimeWindowedSerde<K>{window_size, inner}};
  }
}

struct WindowedOperator {
  OperatorSupplier<AnySerde, AnySerde, WindowRules> supplier;
  WindowedSerdeFactory make_key_serde;
};

/// It is instantiated in the library for each WindowKind.
template <WindowKind Windows>
WindowedOutputs add_windowed_aggregate(const char* kind, const Windows& windows, AggregateInputs inputs,
                                       const StoreArguments& store, const WindowedOperator& aggregate);

/// Adds a windowed aggregate, with a fold for each input.
template <WindowKind Windows, class K, class A, class Merge, class... Folds>
auto add_timed_aggregate(const char* kind, const Windows& windows, AggregateInputs inputs,
                         FoldList<Folds...> folds, const Merge& merge, const std::string& name,
                         const StoreOptions<K, A>& options) {
  using Scheme = decltype(scheme_of<Windows>(merge));
  return WindowedTable<K, A, typename Folds::Input...>{add_windowed_aggregate(
      kind, windows, inputs, {name, options},
      {{OperatorType<WindowAggregate<Scheme, K, A, Folds...>>{},
        WindowFunctions<Scheme, Folds...>{scheme_of<Windows>(merge), std::move(folds)}},
       make_windowed_serde<K, are_sessions<Windows>>})};
}

}  // namespace detail
}  // namespace millrace
