#pragma once

#include <string>

#include "millrace/actors/operators/materialize.hpp"
#include "millrace/runtime/dsl/stream_steps.hpp"

namespace millrace {

struct TimeToLive;

namespace detail {

/// The handle of a table's updates as a stream.
OutputHandle get_update_stream(const OutputHandle& table);

OutputHandle add_materialize(const OutputHandle& table, const StoreArguments& store,
                             const OperatorSupplier<AnySerde, AnySerde, WindowsKeptFor>& supplier);

OutputHandle add_to_table(const OutputHandle& stream, const RecordType& type, const std::string& name,
                          const AnySerde& key_serde, const AnySerde& value_serde,
                          const OperatorSupplier<>& supplier);

}  // namespace detail

/// A table: the latest value of each key, as a stream of updates in which a null value deletes. A handle,
/// like Stream. Keys are never null, and functions are never called for deletions. Of a key's updates between
/// two commits, only the last may be sent on, unless a later step could tell or `keep_every_update` is set.
template <class K, class V>
class Table {
 public:
  explicit Table(const detail::OutputHandle& handle, std::optional<std::int64_t> history_ms = {})
      : handle_(handle), history_ms_(history_ms) {
    handle.declare_record_type<K, V>();
  }

  /// A row that fails is deleted from the result.
  template <class Predicate>
  Table filter(Predicate predicate) const {
    return Table{detail::add_typed_filter<detail::Shape::table, K, V>(handle_, std::move(predicate), true),
                 history_ms_};
  }

  template <class Predicate>
  Table filter_not(Predicate predicate) const {
    return Table{detail::add_typed_filter<detail::Shape::table, K, V>(handle_, std::move(predicate), false),
                 history_ms_};
  }

  /// Returning a null deletes the row from the result.
  template <class F>
  auto map_values(F function) const {
    return detail::add_map_values<millrace::Table, detail::Shape::table, K, V>(handle_, std::move(function),
                                                                               history_ms_);
  }

  /// Keeps the rows in a store that can be queried by this name. An aggregate's rows already are.
  Table materialize(const std::string& name, const StoreOptions<K, V>& options =
                                                 detail::default_options<StoreOptions<K, V>, V>()) const;

  /// Holds updates back in a store, `UntilWindowCloses` or `UntilTimeLimit`. In suppress.hpp.
  template <class Until>
  Table suppress(const Until& until, const std::string& name = {},
                 const StoreOptions<K, V>& options = {}) const;

  /// The rows that have not outlived their time, in a store that can be queried. The others are deleted from
  /// the result, but not upstream: see `GroupedStream::expire_after`. In expiring_table.hpp.
  Table expire_after(const TimeToLive& time_to_live, const std::string& name = {},
                     StoreOptions<K, V> options = {}) const;

  /// Keeps each row's values over time, in a store that can be queried: the newest timestamp wins, and
  /// updates older than `history` are dropped. Only `filter` and `map_values` keep it so. In
  /// versioned_table.hpp.
  Table versioned(std::chrono::milliseconds history, const std::string& name = {},
                  const StoreOptions<K, V>& options = {}) const;

  /// Joins the rows with equal keys. The joiner takes `(left, right)` or `(key, left, right)`; a side that
  /// may be absent is a `std::optional`. In table_join.hpp.
  template <class OtherK, class R, class F>
  auto join(const Table<OtherK, R>& other, F joiner, const std::string& name = {},
            const JoinOptions<K, V, R>& options = {}) const;
  template <class OtherK, class R, class F>
  auto left_join(const Table<OtherK, R>& other, F joiner, const std::string& name = {},
                 const JoinOptions<K, V, R>& options = {}) const;
  template <class OtherK, class R, class F>
  auto outer_join(const Table<OtherK, R>& other, F joiner, const std::string& name = {},
                  const JoinOptions<K, V, R>& options = {}) const;

  /// Joins each row with the other table's row whose key is `foreign_key([key,] value)`, which may be null.
  /// The result has this table's keys. In foreign_key_join.hpp.
  template <class ForeignKey, class R, class KeyF, class F>
  auto foreign_key_join(const Table<ForeignKey, R>& other, KeyF foreign_key, F joiner,
                        const std::string& name = {}, const JoinOptions<K, V, R>& options = {}) const;
  template <class ForeignKey, class R, class KeyF, class F>
  auto foreign_key_left_join(const Table<ForeignKey, R>& other, KeyF foreign_key, F joiner,
                             const std::string& name = {}, const JoinOptions<K, V, R>& options = {}) const;

  /// A GroupedTable. The function returns a row's group key, or a `std::pair` of that and the value to
  /// aggregate. In grouped_table.hpp.
  template <class F>
  auto group_by(F function) const;

  /// As `Stream::process_values`. The processor sees deletions too, and each value that it forwards updates
  /// the key's row. In processors.hpp.
  template <class OutV, class Processor, class... NameAndStores>
  Table<K, OutV> process_values(Processor processor, const NameAndStores&... given) const;

  /// The updates, with a null value for each deletion.
  Stream<K, V> to_stream() const { return Stream<K, V>{detail::get_update_stream(handle_)}; }

  /// Writes the updates to a topic, as `Stream::to` does.
  template <class Topic>
  void to(Topic topic,
          const SinkOptions<K, V>& options = detail::default_options<SinkOptions<K, V>, K, V>()) const {
    to_stream().to(std::move(topic), options);
  }

  // For the other classes of the DSL

  [[nodiscard]] const detail::OutputHandle& get_handle() const { return handle_; }

  /// Empty unless the table is versioned.
  [[nodiscard]] std::optional<std::int64_t> history_ms() const { return history_ms_; }

 private:
  detail::OutputHandle handle_;
  std::optional<std::int64_t> history_ms_;
};

template <class K, class V>
Table<K, V> Table<K, V>::materialize(const std::string& name, const StoreOptions<K, V>& options) const {
  return Table{
      detail::add_materialize(handle_, {name, options}, detail::OperatorType<detail::Materialize<K, V>>{})};
}

template <class K, class V>
Table<K, V> Stream<K, V>::to_table(const std::string& name, const Serdes<K, V>& serdes) const {
  return Table<K, V>{detail::add_to_table(handle_, detail::get_record_type<K, V>(), name, serdes.key_serde,
                                          serdes.value_serde, detail::OperatorType<detail::ToTable<K, V>>{})};
}

}  // namespace millrace
