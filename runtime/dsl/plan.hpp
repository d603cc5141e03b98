#pragma once

#include <map>
#include <string>
#include <vector>

#include <optional>
#include <set>
#include "millrace/actors/bad_record.hpp"
#include "millrace/runtime/dsl/graph.hpp"

namespace millrace::detail {

/// One input of one operator.
struct Inlet {
  NodeId node = 0;
  std::size_t port = 0;
};

struct PlannedNode : NodeSpec {
  /// For each outlet, its children in the order in which they get a record.
  std::vector<std::vector<Inlet>> children{};
  std::size_t stage = 0;
  /// Among its stage's actors.
  std::size_t actor = 0;
  bool may_coalesce = false;
  bool keeps_null_keys = false;
  KeyPlacement placement{};
  bool records_forks = false;
  /// It, or an operator upstream in its stage, has several children or shares an actor. Sources don't count.
  bool follows_fork = false;
  /// For an operator with a clock, and for the sink of a repartition that carries progress.
  WatermarkGroup watermark_group{};
  /// For a stream-table join whose table may be read ahead of its stream.
  WatermarkGroup lookup_group{};
  /// Its number among the stage's operators that hold a watermark back.
  std::optional<std::size_t> hold_index{};
  /// For a source: the repartition sources of the tables that its records are joined with. A record is not
  /// processed until these have delivered all their earlier updates.
  std::set<NodeId> awaited_tables{};
};

/// What one watermark of a task is computed from.
struct WatermarkInputs {
  /// The stage's sources whose records can reach the group's operators.
  std::set<NodeId> sources{};
  /// The `hold_index` of each operator on the way that delays records.
  std::set<std::size_t> holds{};
  /// It only decides which table updates a stream may see. It advances when the stream's senders catch up,
  /// even if their timestamps stay behind the table's.
  bool is_for_lookups = false;

  bool operator==(const WatermarkInputs&) const = default;
};

/// A piece of a topology between repartition topics. It runs as one task for each partition.
struct Stage {
  /// That of its first input in alphabetical order.
  std::string name;
  /// The operators of each actor, in order. The first actor has the sources, and nothing else.
  std::vector<std::vector<NodeId>> actors;
  std::vector<std::string> stores;
  bool watches_lag = false;
  /// By `WatermarkGroup::index`.
  std::vector<WatermarkInputs> watermark_groups{};
  /// Limits the task's stream time.
  WatermarkGroup stream_time_group{};
  /// How many of its operators have a `hold_index`.
  std::size_t hold_count = 0;
  /// Its tasks start once the global tables are loaded.
  bool reads_globals = false;

  [[nodiscard]] const std::vector<NodeId>& sources() const { return actors.front(); }
};

struct Repartition {
  NodeId sink = 0;
  NodeId source = 0;
  /// Its senders' progress travels through it, and gives the watermarks downstream.
  bool carries_progress = false;
  /// The sources of the sink's stage whose records can reach the sink.
  std::set<NodeId> upstream_sources{};
};

/// What a topology runs as, whatever its topics' partition counts. Immutable.
struct Plan {
  std::string name;
  std::vector<PlannedNode> nodes;
  std::vector<Stage> stages;
  std::map<std::string, StoreSpec> stores;
  std::map<std::string, Repartition> repartitions;
  std::map<std::string, GlobalSpec> globals;
  DeadLetters dead_letters;

  /// The operator and all that feed it, in its own stage or, with `across_stages`, in any.
  [[nodiscard]] std::vector<NodeId> upstream_of(NodeId node, bool across_stages) const;

  /// Whether any sink chooses a topic for each record.
  [[nodiscard]] bool chooses_topics() const;
  /// Throws SetupError, listing the stores, if there is no such store.
  [[nodiscard]] std::size_t stage_of_store(const std::string& store) const;
};

/// Throws SetupError for a topology that can't run.
Plan make_plan(const Graph& graph, bool keep_every_update, DeadLetters dead_letters = {});

std::string describe(const Plan& plan);

}  // namespace millrace::detail
