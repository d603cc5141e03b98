#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <optional>
#include "millrace/actors/bad_record.hpp"
#include "millrace/actors/channel.hpp"
#include "millrace/actors/meter.hpp"
#include "millrace/actors/operator.hpp"
#include "millrace/actors/outbox.hpp"
#include "millrace/proto/diagnostics.hpp"
#include "millrace/state/global_rows.hpp"

namespace millrace::detail {

/// An operator among those of one actor, and which of its inputs.
struct Port {
  std::size_t operator_index = 0;
  std::size_t number = 0;
};

/// Leads through a channel to another actor or, if there is none, straight to a port in the same actor.
struct Edge {
  std::shared_ptr<Channel> channel{};
  Port local{};
};

struct OperatorWiring {
  std::string name;
  /// From 1, and higher than that of every operator upstream.
  std::size_t rank = 0;
  OperatorFactory make;
  /// For each outlet, its children in the order in which they get a record.
  std::vector<std::vector<Edge>> outlets;
  /// Its branches meet again, so its output must record the way that it took.
  bool records_forks = false;
  bool may_coalesce = false;
  bool keeps_null_keys = false;
  WatermarkGroup watermark_group{};
  WatermarkGroup lookup_group{};
  /// Into `Tick::watermark_holds`. Empty unless a watermark depends on the records that it delays.
  std::optional<std::size_t> hold_index{};
  /// A source's batches wait for the end of the tick, which is still being filled in.
  bool sends_whole_ticks = false;
  std::vector<std::string> stores;
  std::string repartition_topic;
  KeyPlacement placement;

  [[nodiscard]] std::span<const Edge> edges_of(std::size_t outlet) const {
    return outlet < outlets.size() ? std::span<const Edge>{outlets[outlet]} : std::span<const Edge>{};
  }
};

struct OperatorFailure {
  std::string operator_name;
  Origin origin;
  std::string what;
  /// The record is not to blame.
  bool transient = false;
};

/// What the actors of one task share. The functions are called from any of them.
struct TaskLink {
  std::int32_t partition = 0;
  /// By `Origin::input`.
  std::vector<std::string> input_topics;
  /// What stands for each of those in a store.
  std::vector<std::int32_t> input_hashes;
  DestinationFinder find_destination;
  std::function<std::unique_ptr<Store>(const std::string& name)> open_store;
  GlobalTables global_tables;
  std::shared_ptr<SchemaRegistry> registry;
  /// Every actor is done with the tick. Ticks are reported in order.
  std::function<void(std::shared_ptr<Tick>)> tick_done;
  std::function<void(OperatorFailure)> failed;
  std::function<void()> request_tick;
  Diagnostics diagnostics;
  DeadLetters dead_letters;
  /// The most that one actor may hold for the open epoch.
  std::size_t most_held_bytes = 0;
  /// By `ActorWiring::index`.
  std::vector<std::shared_ptr<Meter>> meters;
};

/// What one actor runs: nearly always one operator, but several where they share a store or a topic.
struct ActorWiring {
  std::shared_ptr<const TaskLink> task;
  /// Its part of each tick.
  std::size_t index = 0;
  /// By rank.
  std::vector<OperatorWiring> operators;
};

}  // namespace millrace::detail
