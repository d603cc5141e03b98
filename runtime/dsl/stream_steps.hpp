#pragma once

#include "millrace/actors/operators/filter.hpp"
#include "millrace/actors/operators/flat_map.hpp"
#include "millrace/actors/operators/map.hpp"
#include "millrace/actors/operators/merge.hpp"
#include "millrace/actors/operators/peek.hpp"
#include "millrace/actors/operators/sink.hpp"
#include "millrace/actors/operators/split.hpp"
#include "millrace/runtime/dsl/record_type.hpp"
#include "millrace/runtime/dsl/stream.hpp"

// Each step checks its function first and, if that fails, compiles nothing more, so that one error is all the
// user sees.
namespace millrace {
namespace detail {

template <class F, class K, class Value>
constexpr bool check_function() {
  constexpr bool fits = RecordFunction<F, K, Value>;
  static_assert(fits, "the function must take (key, value) or (value), of the stream's or table's types");
  static_assert(std::copy_constructible<F>, "the function must be copyable, since each task gets its own");
  return fits && std::copy_constructible<F>;
}

template <class Predicate, class K, class V>
constexpr bool check_predicate() {
  if constexpr (check_function<Predicate, K, const V&>()) {
    static_assert(detail::holds<RecordPredicate<Predicate, K, V>>, "the predicate must return a bool");
  }
  return RecordPredicate<Predicate, K, V>;
}

template <class F, class K, class V>
constexpr bool check_topic_chooser() {
  if constexpr (TakesRecordInfo<F, K, V>) {
    return true;
  } else {
    return check_function<F, K, const V&>();
  }
}

OutputHandle add_stateless_operator(const OutputHandle& input, const char* kind, RecordChange change,
                                    const OperatorSupplier<>& supplier);

/// The operator keeps the records for which the predicate returns `expected`.
OutputHandle add_filter(const OutputHandle& input, bool expected, const OperatorSupplier<bool>& supplier);

OutputHandle add_merge(const OutputHandle& first, const OutputHandle& second,
                       const OperatorSupplier<>& supplier);

OutputHandle add_explicit_repartition(const OutputHandle& input, const RecordType& type,
                                      const std::string& name, const AnySerde& key_serde,
                                      const AnySerde& value_serde, std::int32_t partition_count);

struct SinkArguments {
  /// Null if the user's function chooses each record's topic.
  const std::string* topic;
  SerdeOption key;
  SerdeOption value;
  bool has_partitioner;
};

void add_sink(const OutputHandle& input, const SinkArguments& arguments,
              const OperatorSupplier<AnySerde, AnySerde, std::string>& supplier);

template <class K, class V, class TopicChooser>
void add_typed_sink(const OutputHandle& input, const std::string* topic, TopicChooser choose_topic,
                    const SinkOptions<K, V>& options) {
  add_sink(input, {topic, options.key_serde, options.value_serde, static_cast<bool>(options.partitioner)},
           {OperatorType<Sink<K, V, TopicChooser>>{},
            SinkFunctions<K, V, TopicChooser>{options.partitioner, std::move(choose_topic)}});
}

template <Shape OfShape, class K, class V, class Predicate>
OutputHandle add_typed_filter(const OutputHandle& input, Predicate predicate, bool expected) {
  if constexpr (check_predicate<Predicate, K, V>()) {
    return add_filter(input, expected,
                      {OperatorType<Filter<K, V, Predicate, OfShape>>{}, std::move(predicate)});
  } else {
    return input;
  }
}

/// `Output` is Stream or Table. `extra` follows the handle among its constructor's arguments.
template <template <class, class> class Output, Shape OfShape, class K, class V, class F, class... Extra>
auto add_map_values(const OutputHandle& input, F function, const Extra&... extra) {
  if constexpr (check_function<F, K, V>()) {
    using Mapper = MapValues<K, V, F, OfShape>;
    return Output<K, typename Mapper::Value>{
        add_stateless_operator(input, "map_values", RecordChange::value,
                               {OperatorType<Mapper>{}, std::move(function)}),
        extra...};
  } else {
    return Output<K, V>{input};
  }
}

template <class K, class V, class Predicate>
BranchTest<K, V> branch_test(Predicate predicate) {
  if constexpr (check_predicate<Predicate, K, V>()) {
    return [predicate = std::move(predicate)](const Item<K, V>& item) mutable {
      return static_cast<bool>(call(predicate, item.key, item.value));
    };
  } else {
    return {};
  }
}

template <class K, class V>
std::vector<Stream<K, V>> add_split(const OutputHandle& input, std::vector<BranchTest<K, V>> tests) {
  const std::size_t last_outlet = tests.size();
  OutputHandle branch = add_stateless_operator(input, "split", RecordChange::none,
                                               {OperatorType<Split<K, V>>{}, std::move(tests)});
  std::vector<Stream<K, V>> branches;
  for (; branch.link.outlet <= last_outlet; ++branch.link.outlet) branches.emplace_back(branch);
  return branches;
}

}  // namespace detail

template <class K, class V>
template <class Predicate>
Stream<K, V> Stream<K, V>::filter(Predicate predicate) const {
  return Stream{detail::add_typed_filter<detail::Shape::stream, K, V>(handle_, std::move(predicate), true)};
}

template <class K, class V>
template <class Predicate>
Stream<K, V> Stream<K, V>::filter_not(Predicate predicate) const {
  return Stream{detail::add_typed_filter<detail::Shape::stream, K, V>(handle_, std::move(predicate), false)};
}

template <class K, class V>
template <class F>
auto Stream<K, V>::map(F function) const {
  if constexpr (!detail::check_function<F, K, V>()) {
    return *this;
  } else if constexpr (!detail::KeyValuePair<detail::ResultOf<F, K, V>>) {
    static_assert(detail::holds<detail::KeyValuePair<detail::ResultOf<F, K, V>>>,
                  "map's function must return a std::pair");
    return *this;
  } else {
    using Mapper = detail::Map<K, V, F>;
    return Stream<typename Mapper::Key, typename Mapper::Value>{
        detail::add_stateless_operator(handle_, "map", detail::RecordChange::key_and_value,
                                       {detail::OperatorType<Mapper>{}, std::move(function)})};
  }
}

template <class K, class V>
template <class F>
auto Stream<K, V>::map_values(F function) const {
  return detail::add_map_values<millrace::Stream, detail::Shape::stream, K, V>(handle_, std::move(function));
}

template <class K, class V>
template <class F>
auto Stream<K, V>::select_key(F function) const {
  if constexpr (detail::check_function<F, K, const V&>()) {
    using Selector = detail::SelectKey<K, V, F>;
    return Stream<typename Selector::Key, V>{
        detail::add_stateless_operator(handle_, "select_key", detail::RecordChange::key,
                                       {detail::OperatorType<Selector>{}, std::move(function)})};
  } else {
    return *this;
  }
}

template <class K, class V>
template <class F>
auto Stream<K, V>::flat_map(F function) const {
  if constexpr (!detail::check_function<F, K, V>()) {
    return *this;
  } else if constexpr (!detail::RangeOfPairs<detail::ResultOf<F, K, V>>) {
    static_assert(detail::holds<detail::RangeOfPairs<detail::ResultOf<F, K, V>>>,
                  "flat_map's function must return a range of pairs");
    return *this;
  } else {
    using Key = detail::KeyOf<detail::ElementOf<detail::ResultOf<F, K, V>>>;
    using Value = detail::ValueOf<detail::ElementOf<detail::ResultOf<F, K, V>>>;
    return Stream<Key, Value>{detail::add_stateless_operator(
        handle_, "flat_map", detail::RecordChange::key_and_value,
        {detail::OperatorType<detail::FlatMap<K, V, F, Key, Value, true>>{}, std::move(function)})};
  }
}

template <class K, class V>
template <class F>
auto Stream<K, V>::flat_map_values(F function) const {
  if constexpr (!detail::check_function<F, K, V>()) {
    return *this;
  } else if constexpr (!detail::Iterable<detail::ResultOf<F, K, V>>) {
    static_assert(detail::holds<detail::Iterable<detail::ResultOf<F, K, V>>>,
                  "flat_map_values' function must return a range");
    return *this;
  } else {
    using Value = detail::Owned<detail::ElementOf<detail::ResultOf<F, K, V>>>;
    return Stream<K, Value>{detail::add_stateless_operator(
        handle_, "flat_map_values", detail::RecordChange::value,
        {detail::OperatorType<detail::FlatMap<K, V, F, K, Value, false>>{}, std::move(function)})};
  }
}

template <class K, class V>
template <class F>
Stream<K, V> Stream<K, V>::peek(F function) const {
  if constexpr (detail::check_function<F, K, const V&>()) {
    return Stream{
        detail::add_stateless_operator(handle_, "peek", detail::RecordChange::none,
                                       {detail::OperatorType<detail::Peek<K, V, F>>{}, std::move(function)})};
  } else {
    return *this;
  }
}

template <class K, class V>
template <class F>
void Stream<K, V>::foreach (F function) const {
  peek(std::move(function));
}

template <class K, class V>
Stream<K, V> Stream<K, V>::print(const std::string& label) const {
  constexpr bool fits = detail::Printable<K> && detail::Printable<V>;
  static_assert(fits, "print needs operator<< for the key and the value");
  return peek([label](const std::optional<K>& key, const std::optional<V>& value) {
    detail::print_record(label, detail::text_of(key), detail::text_of(value));
  });
}

template <class K, class V>
template <class... Predicates>
std::array<Stream<K, V>, sizeof...(Predicates) + 1> Stream<K, V>::split(Predicates... predicates) const {
  const auto all = detail::add_split<K, V>(handle_, {detail::branch_test<K, V>(std::move(predicates))...});
  std::size_t next = 0;
  return {(static_cast<void>(sizeof(Predicates)), all[next++])..., all.back()};
}

template <class K, class V>
template <class Predicate>
std::vector<Stream<K, V>> Stream<K, V>::split(const std::vector<Predicate>& predicates) const {
  std::vector<detail::BranchTest<K, V>> tests;
  tests.reserve(predicates.size());
  for (const Predicate& predicate : predicates) tests.push_back(detail::branch_test<K, V>(predicate));
  return detail::add_split<K, V>(handle_, std::move(tests));
}

template <class K, class V>
Stream<K, V> Stream<K, V>::merge(const Stream& other) const {
  return Stream{detail::add_merge(handle_, other.handle_, detail::OperatorType<detail::Merge<K, V>>{})};
}

template <class K, class V>
Stream<K, V> Stream<K, V>::repartition(const std::string& name,
                                       const RepartitionOptions<K, V>& options) const {
  return Stream{detail::add_explicit_repartition(handle_, detail::get_record_type<K, V>(), name,
                                                 options.key_serde, options.value_serde, options.partitions)};
}

template <class K, class V>
template <class Topic>
void Stream<K, V>::to(Topic topic, const SinkOptions<K, V>& options) const {
  if constexpr (std::constructible_from<std::string, Topic>) {
    const std::string name(std::move(topic));
    detail::add_typed_sink(handle_, &name, nullptr, options);
  } else if constexpr (detail::check_topic_chooser<Topic, K, V>()) {
    detail::add_typed_sink(handle_, nullptr, std::move(topic), options);
  }
}

}  // namespace millrace
