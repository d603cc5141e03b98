#pragma once

#include <array>
#include <string>
#include <vector>

#include "millrace/actors/async/options.hpp"
#include "millrace/runtime/dsl/join_options.hpp"
#include "millrace/runtime/dsl/options.hpp"
#include "millrace/runtime/dsl/output_handle.hpp"

namespace millrace {

struct ActorOptions;
template <class K, class V>
class GroupedStream;
template <class K, class V>
class Table;
template <class K, class V>
class GlobalTable;

/// A stream of records: a handle to a point in a topology, cheap to copy. Each call adds a step there, so all
/// the steps that are added to one stream get its records. Like its Topology, it is not thread-safe.
///
/// A function takes `(key, value)` or `(value)`. Declare a parameter as a `std::optional` to see nulls, and
/// return one to make them. Otherwise a null key is passed as `K{}`, and a null value is an error. Each task
/// has its own copy of a function, and never calls it concurrently.
///
/// A `name` is that of the step's store or repartition topic. An empty one is made from where the data comes
/// from. After a step that changes keys, the next aggregate, join or `to_table` repartitions the records.
template <class K, class V>
class Stream {
 public:
  explicit Stream(const detail::OutputHandle& handle) : handle_(handle) {
    handle.declare_record_type<K, V>();
  }

  /// Names the step that made this stream, for `describe()` and error reports. The name must be unused.
  Stream named(const std::string& name) const {
    handle_.rename_operator(name);
    return *this;
  }

  // Stateless steps, in stream_steps.hpp

  /// Keeps the records for which the predicate is true, or false.
  template <class Predicate>
  Stream filter(Predicate predicate) const;
  template <class Predicate>
  Stream filter_not(Predicate predicate) const;

  /// The function returns a `std::pair` of the new key and value.
  template <class F>
  auto map(F function) const;
  /// A null value passes unchanged, unless the function takes an optional.
  template <class F>
  auto map_values(F function) const;
  /// The function returns the new key.
  template <class F>
  auto select_key(F function) const;

  /// The function returns a range of pairs, or of values. A lazy range is read only as fast as it is
  /// consumed.
  template <class F>
  auto flat_map(F function) const;
  template <class F>
  auto flat_map_values(F function) const;

  /// Side effects happen before the commit, so they are repeated if a task restarts.
  template <class F>
  Stream peek(F function) const;
  template <class F>
  void foreach (F function) const;
  /// Prints `key, value` on standard output.
  Stream print(const std::string& label = {}) const;

  /// One stream for each predicate, and a last one for the rest. A record goes to the first that it matches.
  template <class... Predicates>
  std::array<Stream, sizeof...(Predicates) + 1> split(Predicates... predicates) const;
  template <class Predicate>
  std::vector<Stream> split(const std::vector<Predicate>& predicates) const;

  /// The records of both streams, which must be of one topology, with this one's serdes.
  Stream merge(const Stream& other) const;

  /// Sends the records through a repartition topic now, so that several keyed steps can share one.
  Stream repartition(const std::string& name = {}, const RepartitionOptions<K, V>& options = {}) const;

  /// Writes the records to a topic. `topic` is a name, or a function of `(key, value)` or
  /// `(key, value, const RecordInfo&)` that returns one.
  template <class Topic>
  void to(Topic topic,
          const SinkOptions<K, V>& options = detail::default_options<SinkOptions<K, V>, K, V>()) const;

  // Grouping, in grouped_stream.hpp

  /// The first half of an aggregate.
  GroupedStream<K, V> group_by_key(const Serdes<K, V>& serdes = {}) const;
  /// `select_key(function).group_by_key()`.
  template <class F>
  auto group_by(F function) const;

  // Tables, in table.hpp

  /// Reads each record as an update to its key's row; a null value deletes it. Records without a key are
  /// dropped and counted.
  Table<K, V> to_table(const std::string& name = {}, const Serdes<K, V>& serdes = {}) const;

  // Joins with a table, in stream_table_join.hpp

  /// Joins each record with its key's current row or, if the table is versioned, its row at the record's
  /// time. The joiner takes `(value, row)` or `(key, value, row)`.
  template <class TableK, class R, class F>
  auto join(const Table<TableK, R>& table, F joiner, const std::string& name = {},
            const LookupOptions<K, V, R>& options = {}) const;
  /// The joiner's `row` is a `std::optional`, which is empty if the key has none.
  template <class TableK, class R, class F>
  auto left_join(const Table<TableK, R>& table, F joiner, const std::string& name = {},
                 const LookupOptions<K, V, R>& options = {}) const;

  // Joins with a stream, in stream_join.hpp. Each returns a JoinedStream.

  /// Joins the records that have equal keys and are close in time. The joiner takes `(left, right)` or
  /// `(key, left, right)`.
  template <class OtherK, class R, class F>
  auto join(const Stream<OtherK, R>& other, F joiner, const JoinWindows& windows,
            const std::string& name = {}, const JoinOptions<K, V, R>& options = {}) const;
  /// A left record whose window closes without a partner is a result too, so `right` is a `std::optional`.
  template <class OtherK, class R, class F>
  auto left_join(const Stream<OtherK, R>& other, F joiner, const JoinWindows& windows,
                 const std::string& name = {}, const JoinOptions<K, V, R>& options = {}) const;
  /// So is a right record, and both sides are optionals.
  template <class OtherK, class R, class F>
  auto outer_join(const Stream<OtherK, R>& other, F joiner, const JoinWindows& windows,
                  const std::string& name = {}, const JoinOptions<K, V, R>& options = {}) const;

  // Joins with a global table, in global_table.hpp

  /// Joins each record with the row whose key `key_of` returns. A null key finds no row. The joiner is as for
  /// a table.
  template <class TableK, class R, class KeyMapper, class F>
  auto join(const GlobalTable<TableK, R>& table, KeyMapper key_of, F joiner) const;
  template <class TableK, class R, class KeyMapper, class F>
  auto left_join(const GlobalTable<TableK, R>& table, KeyMapper key_of, F joiner) const;

  // Processors, in processors.hpp

  /// Runs a processor: a function of `(Record<K, V>, ProcessorContext<OutK, OutV>&)`, or a class with such a
  /// `process`, and perhaps `init(context)`, `on_timer(timer, context)` and `close()`. After it come its
  /// stores' handles, and perhaps a name. Returns a ProcessedStream, whose keys count as changed.
  template <class OutK, class OutV, class Processor, class... NameAndStores>
  auto process(Processor processor, const NameAndStores&... given) const;
  /// Likewise with `(FixedKeyRecord<K, V>, ValueContext<K, OutV>&)`. The keys stay, so no repartition
  /// follows.
  template <class OutV, class Processor, class... NameAndStores>
  auto process_values(Processor processor, const NameAndStores&... given) const;

  // Steps that answer later, in async_steps.hpp

  /// Like `map_values`, but the function takes a `Reply<OutV>` last, and returns at once. Calls overlap, and
  /// results keep the records' order.
  template <class OutV, class F>
  Stream<K, OutV> map_async(F function, const AsyncOptions& options = {}) const;
  /// Like `map_values`, but the function runs on a pool of threads, where it may block.
  template <class F>
  auto map_blocking(F function, const AsyncOptions& options = {}) const;

  // Users' own CAF actors, for which <millrace/actors.hpp> must be included

  /// Spawns `function(self, arguments...)` for each partition. `self` points to a RecordActor or a
  /// BatchActor. The output's keys count as changed.
  template <class Behavior, class Self, class... Parameters, class... Arguments>
  auto actor(Behavior (*function)(Self*, Parameters...), const ActorOptions& options,
             Arguments... arguments) const;
  /// Likewise `Class(caf::actor_config&, arguments...)`, which derives from one of those.
  template <class Class, class... Arguments>
  auto actor(const ActorOptions& options, Arguments... arguments) const;

  /// For the other classes of the DSL.
  [[nodiscard]] const detail::OutputHandle& get_handle() const { return handle_; }

 private:
  detail::OutputHandle handle_;
};

}  // namespace millrace
