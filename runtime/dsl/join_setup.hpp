#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "millrace/actors/operators/as_of_join.hpp"
#include "millrace/actors/operators/join_buffer.hpp"
#include "millrace/runtime/dsl/table.hpp"

// What the joins check and name alike while a topology is built.
namespace millrace::detail {

template <class F, JoinKind Kind, class K, class OtherK, class Left, class R>
constexpr bool check_join() {
  constexpr bool keys_fit = std::same_as<K, OtherK>;
  constexpr bool joiner_fits = Joiner<F, Kind, K, Left, R>;
  static_assert(keys_fit, "both sides of a join must have the same key type");
  static_assert(joiner_fits,
                "the joiner must take (left, right) or (key, left, right); a side that may be absent is a "
                "std::optional");
  return keys_fit && joiner_fits;
}

/// `join`, `left_join` or `outer_join`.
std::string name_of(JoinKind kind);

// These throw SetupError, naming the step, for a span that is negative or could not work.
JoinSpans spans_of(const std::string& step, const JoinWindows& windows);
AsOfSpans spans_of(const std::string& step, std::optional<std::int64_t> history_ms,
                   std::chrono::milliseconds grace, std::chrono::milliseconds idle_timeout);

/// What the rows of a stream-stream join's store mean.
std::string format_of(JoinKind kind, const JoinSpans& spans);

/// Refers to the arguments that all joins have. Use it only as a function argument.
struct JoinArguments {
  /// `Options` has the members of JoinOptions.
  template <class Options>
  JoinArguments(JoinKind join_kind, const std::string& join_name, const Options& options)
      : kind(join_kind),
        name(join_name),
        key(options.key_serde),
        left(options.left_serde),
        right(options.right_serde),
        in_memory(options.in_memory) {}

  JoinKind kind;
  /// Empty if the name is to be generated.
  const std::string& name;
  SerdeOption key;
  SerdeOption left;
  SerdeOption right;
  bool in_memory;
};

/// The updates that change a table's latest rows: all of them, unless it is versioned.
template <class K, class V>
OutputHandle get_latest_updates(const Table<K, V>& table) {
  if (!table.history_ms()) return table.get_handle();
  return add_stateless_operator(table.get_handle(), "latest_versions", RecordChange::none,
                                OperatorType<LatestVersions<K, V>>{});
}

}  // namespace millrace::detail
