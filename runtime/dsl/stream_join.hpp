#pragma once

#include <string>

#include "millrace/actors/operators/stream_join.hpp"
#include "millrace/runtime/dsl/join_setup.hpp"

namespace millrace {
namespace detail {

struct StreamJoinOutputs {
  OutputHandle results;
  OutputHandle late_left;
  OutputHandle late_right;
};

}  // namespace detail

/// The results of a stream-stream join, and the records of each side that came late. Those are counted as
/// dropped whether or not anything reads them here.
template <class K, class Result, class L, class R>
class JoinedStream : public Stream<K, Result> {
 public:
  explicit JoinedStream(const detail::StreamJoinOutputs& outputs)
      : Stream<K, Result>(outputs.results), late_left_(outputs.late_left), late_right_(outputs.late_right) {}

  [[nodiscard]] Stream<K, L> late_left() const { return Stream<K, L>{late_left_}; }
  [[nodiscard]] Stream<K, R> late_right() const { return Stream<K, R>{late_right_}; }

 private:
  detail::OutputHandle late_left_;
  detail::OutputHandle late_right_;
};

namespace detail {

StreamJoinOutputs add_stream_join(const OutputHandle& left, const RecordType& left_type,
                                  const OutputHandle& right, const RecordType& right_type,
                                  const JoinWindows& windows, const JoinArguments& join,
                                  const OperatorSupplier<AnySerde, AnySerde, AnySerde, JoinSpans>& supplier);

template <JoinKind Kind, class K, class L, class OtherK, class R, class F>
auto join_streams(const Stream<K, L>& left, const Stream<OtherK, R>& right, F joiner,
                  const JoinWindows& windows, const std::string& name, const JoinOptions<K, L, R>& options) {
  if constexpr (check_join<F, Kind, K, OtherK, const std::optional<L>&, R>()) {
    using Join = StreamJoin<Kind, K, L, R, F>;
    return JoinedStream<K, typename Join::Result, L, R>{add_stream_join(
        left.get_handle(), get_record_type<K, L>(), right.get_handle(), get_record_type<K, R>(), windows,
        {Kind, name, options}, {OperatorType<Join>{}, std::move(joiner)})};
  } else {
    return JoinedStream<K, L, L, R>{StreamJoinOutputs{}};
  }
}

}  // namespace detail

template <class K, class V>
template <class OtherK, class R, class F>
auto Stream<K, V>::join(const Stream<OtherK, R>& other, F joiner, const JoinWindows& windows,
                        const std::string& name, const JoinOptions<K, V, R>& options) const {
  return detail::join_streams<detail::JoinKind::inner>(*this, other, std::move(joiner), windows, name,
                                                       options);
}

template <class K, class V>
template <class OtherK, class R, class F>
auto Stream<K, V>::left_join(const Stream<OtherK, R>& other, F joiner, const JoinWindows& windows,
                             const std::string& name, const JoinOptions<K, V, R>& options) const {
  return detail::join_streams<detail::JoinKind::left>(*this, other, std::move(joiner), windows, name,
                                                      options);
}

template <class K, class V>
template <class OtherK, class R, class F>
auto Stream<K, V>::outer_join(const Stream<OtherK, R>& other, F joiner, const JoinWindows& windows,
                              const std::string& name, const JoinOptions<K, V, R>& options) const {
  return detail::join_streams<detail::JoinKind::outer>(*this, other, std::move(joiner), windows, name,
                                                       options);
}

}  // namespace millrace
