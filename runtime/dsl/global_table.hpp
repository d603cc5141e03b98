#pragma once

#include <memory>
#include <string>

#include "millrace/actors/operators/global_join.hpp"
#include "millrace/runtime/dsl/stream_table_join.hpp"

namespace millrace {
namespace detail {

template <class Mapper, class K, class V, class TableK>
constexpr bool check_key_mapper() {
  if constexpr (check_function<Mapper, K, const V&>()) {
    constexpr bool fits = std::same_as<Owned<ConstResultOf<Mapper, K, V>>, TableK>;
    static_assert(fits, "the key mapper must return the global table's key type, or an optional of it");
    return fits;
  } else {
    return false;
  }
}

/// The table is named after `topic` if `store.name` is empty.
OutputHandle add_global_table(const std::shared_ptr<Graph>& graph, const std::string& topic,
                              const StoreArguments& store);

OutputHandle add_global_join(const OutputHandle& stream, const OutputHandle& table, JoinKind kind,
                             const OperatorSupplier<std::string, AnySerde, AnySerde>& supplier);

}  // namespace detail

/// A table of which every node has a whole copy, so that a stream can look up any key without a repartition.
/// A handle, like Stream.
template <class K, class V>
class GlobalTable {
 public:
  explicit GlobalTable(detail::OutputHandle handle) : handle_(std::move(handle)) {}

  /// What it is queried by.
  [[nodiscard]] const std::string& name() const { return handle_.name_prefix; }

 private:
  template <class, class>
  friend class Stream;

  template <detail::JoinKind Kind, class StreamK, class StreamV, class Mapper, class F>
  auto join_stream(const Stream<StreamK, StreamV>& stream, Mapper mapper, F joiner) const {
    if constexpr (!detail::check_key_mapper<Mapper, StreamK, StreamV, K>() ||
                  !detail::check_join<F, Kind, StreamK, StreamK, std::optional<StreamV>, V>()) {
      return stream;
    } else {
      using Join = detail::GlobalJoin<Kind, StreamK, StreamV, K, V, Mapper, F>;
      return Stream<StreamK, typename Join::Result>{detail::add_global_join(
          stream.get_handle(), handle_, Kind,
          {detail::OperatorType<Join>{},
           detail::GlobalJoinFunctions<Mapper, F>{std::move(mapper), std::move(joiner)}})};
    }
  }

  /// It has the table's name and serdes, and no link.
  detail::OutputHandle handle_;
};

template <class K, class V>
template <class TableK, class R, class KeyMapper, class F>
auto Stream<K, V>::join(const GlobalTable<TableK, R>& table, KeyMapper key_of, F joiner) const {
  return table.template join_stream<detail::JoinKind::inner>(*this, std::move(key_of), std::move(joiner));
}

template <class K, class V>
template <class TableK, class R, class KeyMapper, class F>
auto Stream<K, V>::left_join(const GlobalTable<TableK, R>& table, KeyMapper key_of, F joiner) const {
  return table.template join_stream<detail::JoinKind::left>(*this, std::move(key_of), std::move(joiner));
}

}  // namespace millrace
