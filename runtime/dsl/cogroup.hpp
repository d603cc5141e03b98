#pragma once

#include <string>
#include <tuple>
#include <utility>

#include "millrace/runtime/dsl/timed_stream.hpp"

namespace millrace {
namespace detail {

/// The timing of an aggregate that has no windows and never expires.
struct Forever {};

template <class K, class V, class F>
struct CogroupMember {
  using Value = V;
  using Function = F;

  OutputHandle handle;
  F aggregator;
};

template <class K, class A, class... Folds>
Table<K, A> add_timed_aggregate(const char* kind, Forever /*timing*/, AggregateInputs inputs,
                                FoldList<Folds...> folds, NoMerge /*merge*/, const std::string& name,
                                const StoreOptions<K, A>& options) {
  return Table<K, A>{add_plain_aggregate(kind, inputs, {name, options},
                                         {OperatorType<Aggregate<K, A, Folds...>>{}, std::move(folds)})};
}

}  // namespace detail

/// Several grouped streams with one key type, which are aggregated into one table, each by an aggregator of
/// its own. A handle, like Stream.
template <class K, class Timing, class... Members>
class Cogroup {
 public:
  Cogroup(std::tuple<Members...> members, Timing timing)
      : members_(std::move(members)), timing_(std::move(timing)) {}

  /// Adds a stream. The aggregator is as for `GroupedStream::aggregate`.
  template <class OtherK, class V, class F>
  [[nodiscard]] Cogroup<K, Timing, Members..., detail::CogroupMember<OtherK, V, F>> cogroup(
      const GroupedStream<OtherK, V>& other, F aggregator) const {
    static_assert(std::same_as<K, OtherK>, "all the streams of a cogroup must have the same key type");
    const detail::CogroupMember<OtherK, V, F> added{other.get_handle(), std::move(aggregator)};
    return {std::tuple_cat(members_, std::tuple{added}), timing_};
  }

  /// The streams share one clock.
  template <class Windows>
    requires std::same_as<Timing, detail::Forever>
  [[nodiscard]] auto windowed_by(const Windows& windows) const {
    if constexpr (detail::check_windows<Windows>()) {
      return Cogroup<K, Windows, Members...>{members_, windows};
    } else {
      return *this;
    }
  }

  /// As `GroupedStream::expire_after`.
  [[nodiscard]] Cogroup<K, TimeToLive, Members...> expire_after(const TimeToLive& time_to_live) const
    requires std::same_as<Timing, detail::Forever>
  {
    return {members_, time_to_live};
  }

  /// `initial` is a value, or a function that makes one. Returns a Table or, in windows, a WindowedTable.
  template <class Initial, class A = detail::AggregateOf<Initial>>
    requires(!detail::are_sessions<Timing>)
  auto aggregate(Initial initial, const std::string& name = {},
                 const StoreOptions<K, A>& options = detail::default_options<StoreOptions<K, A>, A>()) const {
    return table(std::move(initial), detail::NoMerge{}, name, options);
  }

  /// The merger is as for `TimedStream::aggregate`.
  template <class Initial, class Merger = detail::NoMerge, class A = detail::AggregateOf<Initial>>
    requires detail::are_sessions<Timing>
  auto aggregate(Initial initial, Merger merger = {}, const std::string& name = {},
                 const StoreOptions<K, A>& options = detail::default_options<StoreOptions<K, A>, A>()) const {
    if constexpr (detail::check_merger<Merger, K, A>()) {
      const detail::InitialMerge<Initial, Merger> merge{initial, std::move(merger)};
      return table(std::move(initial), merge, name, options);
    } else {
      return Table<K, A>{detail::OutputHandle{}};
    }
  }

 private:
  template <class Member, class Initial>
  using FoldOf = detail::AggregateFold<typename Member::Value, Initial, typename Member::Function>;

  template <class Initial, class Merge, class A>
  auto table(Initial&& initial, const Merge& merge, const std::string& name,
             const StoreOptions<K, A>& options) const {
    if constexpr ((detail::check_aggregator_in<Timing, typename Members::Function, K, typename Members::Value,
                                               A>() &&
                   ...)) {
      const auto add = [&](const Members&... member) {
        return detail::add_timed_aggregate(
            "cogroup", timing_, {detail::make_aggregate_input<K, typename Members::Value>(member.handle)...},
            detail::FoldList<FoldOf<Members, Initial>...>{
                FoldOf<Members, Initial>{initial, member.aggregator}...},
            merge, name, options);
      };
      return std::apply(add, members_);
    } else {
      return Table<K, A>{detail::OutputHandle{}};
    }
  }

  std::tuple<Members...> members_;
  Timing timing_;
};

template <class K, class V>
template <class F>
auto GroupedStream<K, V>::cogroup(F aggregator) const {
  using Member = detail::CogroupMember<K, V, F>;
  return Cogroup<K, detail::Forever, Member>{std::tuple{Member{handle_, std::move(aggregator)}}, {}};
}

}  // namespace millrace
