#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "millrace/actors/operator.hpp"
#include "millrace/runtime/dsl/store_spec.hpp"
#include "millrace/runtime/dsl/topics.hpp"

namespace millrace::detail {

/// When the windows that an operator sends are final, for a suppress downstream.
struct WindowClosing {
  /// The stream time from a window's end until then.
  std::int64_t wait = 0;
  /// How far an update's timestamp can be before its window's end.
  std::int64_t window_size = 0;
  /// How much retention was asked for beyond the least.
  std::int64_t kept_longer = 0;
  std::int64_t idle_timeout = 0;
  /// It sends nothing but final results.
  bool is_final = false;
  /// The operator's `WindowRules::is_awaited`.
  std::shared_ptr<bool> is_awaited{};
};

struct GlobalSpec {
  std::string topic;
  /// It has no changelog, and belongs to no stage.
  StoreSpec store;
  /// Its rows have keys in their stored form, and values as they are in the topic.
  RecordForms forms{};
};

enum class Role : std::uint8_t {
  step,
  /// Reads `topics` or `pattern`. Its operator is a SourceOperator.
  source,
  /// Writes `topics`, or any topic if there is none.
  sink,
  /// Writes, and reads, the repartition topic called `repartition`.
  repartition_sink,
  repartition_source,
};

enum class TableLookup : std::uint8_t { none, current_row, versioned_row };

struct NodeSpec {
  /// The DSL call that made it.
  std::string kind;
  /// Unique. If left empty, it is the kind and a number, so nothing stored may be named after it.
  std::string name{};
  Role role = Role::step;
  /// By port. A repartition source's one input is its sink, and is no channel.
  std::vector<Link> inputs{};
  OperatorFactory make{};
  /// For a sink with a name: what `make` would be if it wrote this topic.
  std::function<OperatorFactory(const std::string& topic)> make_for_topic{};
  std::vector<std::string> stores{};

  /// Coalescing the table updates that reach it could change a result.
  bool needs_every_update = false;
  /// It sends or writes numbers, under built-in serdes, and no user's function sees an update that it holds
  /// or writes. Such updates are never bad, so dead letters need not keep every one.
  bool plain_numbers = false;
  /// It coalesces only if that operator may.
  std::optional<NodeId> coalesces_with{};
  /// Equal keys must reach the same task, so the topics upstream need equal partition counts.
  bool by_key = false;
  /// It is a left or outer join, so the repartition topics upstream keep records without keys.
  bool joins_null_keys = false;
  /// It has a clock, so the repartition topics upstream must carry their senders' progress.
  bool clocked = false;
  /// It reads the task's stream time.
  bool reads_stream_time = false;
  /// It stores records and emits them later with their timestamps, and calls `hold_watermark` for them.
  bool delays_records = false;
  /// For a stream-table join, whose table is on port 1 and causes no output.
  TableLookup table_lookup = TableLookup::none;
  /// It reads `Tick::caught_up_at`.
  bool watches_lag = false;
  /// It may hold a tick open, so it needs an actor to itself.
  bool answers_later = false;
  std::optional<WindowClosing> closing{};
  /// The outlets whose records can't be copied.
  std::set<std::size_t> move_only_outlets{};

  std::vector<std::string> topics{};
  std::string pattern{};
  std::optional<Reset> reset{};
  /// The formats of a source's or sink's serdes, for converting records to and from text.
  std::string key_format{};
  std::string value_format{};
  RecordForms forms{};
  /// Set for a repartition source.
  AnySerde key_serde{};
  AnySerde value_serde{};

  std::string repartition{};
  /// Of a repartition topic's keys and values; a redeploy may not change it.
  std::string repartition_format{};
  /// 0 leaves the count to the planner.
  std::int32_t repartition_partitions = 0;

  /// The one that it reads, if any.
  std::string global_table{};

  [[nodiscard]] bool is_table_source() const { return role == Role::source && kind == "table"; }
};

/// Throws SetupError unless the name can be part of a topic's name.
void check_topic_part(const std::string& what, const std::string& name);

/// A topology as the DSL built it, without types. Every operator comes after its inputs.
class Graph {
 public:
  explicit Graph(std::string name) : name_(std::move(name)) {}

  NodeId add(NodeSpec node);
  /// Gives the link its place among its outlet's children, unless it has one.
  void take_turn(Link& link);
  void rename(NodeId node, const std::string& name);

  /// Throws SetupError if the name is taken, or could not be part of a topic's name.
  void add_store(StoreSpec store);
  void add_global(GlobalSpec table);

  /// Throws SetupError if a source or a global table reads the topic.
  void check_unread(const std::string& topic) const;

  /// The names that its sources and global tables read, and those that its sinks write.
  [[nodiscard]] std::set<std::string> inputs() const;
  [[nodiscard]] std::set<std::string> outputs() const;

  /// The same graph on other topics; its stores keep their names. Throws SetupError for an unknown name.
  [[nodiscard]] Graph bound(const Bindings& bindings) const;

  /// The name that the user gave or else, since a position would change with the code around it, one made
  /// from the data's lineage and the kind of step.
  [[nodiscard]] static std::string stable_name(const std::string& given, const std::string& lineage,
                                               const std::string& kind);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::deque<NodeSpec>& nodes() const { return nodes_; }
  NodeSpec& node(NodeId id) { return nodes_.at(id); }
  [[nodiscard]] const std::map<std::string, StoreSpec>& stores() const { return stores_; }
  [[nodiscard]] const std::map<std::string, GlobalSpec>& globals() const { return globals_; }

 private:
  void check_unused(const std::string& name) const;
  void check_store_name(const std::string& name) const;

  std::string name_;
  std::deque<NodeSpec> nodes_;
  std::map<std::string, StoreSpec> stores_;
  std::map<std::string, GlobalSpec> globals_;
  std::map<std::string, int> kind_counts_;
  std::size_t turns_ = 0;
};

}  // namespace millrace::detail
