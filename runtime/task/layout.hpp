#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "millrace/runtime/dsl/plan.hpp"
#include "millrace/runtime/log/log.hpp"

namespace millrace::detail {

struct TaskId {
  std::string stage;
  std::int32_t partition = 0;

  auto operator<=>(const TaskId&) const = default;
  [[nodiscard]] std::string text() const { return stage + "/" + std::to_string(partition); }
};

struct StageInput {
  NodeId source = 0;
  std::string topic;
};

struct StageLayout {
  std::int32_t tasks = 0;
  std::vector<StageInput> inputs;
};

/// A plan on a log: its topics, and how many tasks each stage has.
struct Layout {
  std::shared_ptr<const Plan> plan;
  std::string application;
  /// As `plan->stages`.
  std::vector<StageLayout> stages;
  /// The repartition, changelog and positions topics that it needs.
  std::vector<TopicSpec> internal_topics;
  /// Users' topics, and internal ones once `attach_internal_topics` has run.
  std::map<std::string, TopicInfo> topics;
  /// The users' topics that earlier deployments of the application have read.
  std::vector<std::string> previous_inputs{};
  /// Topics that match a source's pattern, but are not read since they are named like internal topics.
  std::vector<std::string> excluded_topics{};

  [[nodiscard]] std::string changelog_topic(const std::string& store) const;
  [[nodiscard]] std::string repartition_topic(const std::string& repartition) const;
  [[nodiscard]] std::string positions_topic() const;

  /// The internal topics that a stage writes: its changelogs, and the repartitions whose sinks it has.
  [[nodiscard]] std::vector<std::string> get_written_internal_topics(std::size_t stage) const;

  [[nodiscard]] std::vector<TaskId> tasks() const;
  /// Throws SetupError if the plan has no such stage.
  [[nodiscard]] std::size_t stage_of(const TaskId& task) const;
  /// The stage's inputs that have this partition.
  [[nodiscard]] std::vector<StageInput> inputs_of(std::size_t stage, std::int32_t partition) const;
  /// Every partition that some task reads.
  [[nodiscard]] std::vector<TopicPartition> input_partitions() const;
  /// Those of the global tables, which every node reads.
  [[nodiscard]] std::vector<TopicPartition> global_partitions() const;
  [[nodiscard]] std::vector<TopicPartition> partitions_of(const std::string& topic) const;
};

/// Looks up the users' topics. Those that are missing are made with `create_with` partitions, and named in
/// `created`; if that is 0, they are a SetupError. So are inputs that must have equal partition counts, and
/// don't.
Layout lay_out(std::shared_ptr<const Plan> plan, const std::string& application, Log& log,
               std::int32_t create_with, std::vector<std::string>* created = nullptr);

/// Adds the internal topics to `layout.topics`, having made the missing ones if `create` is set. Throws
/// SetupError for one that is missing, or has the wrong partition count or cleanup.
void attach_internal_topics(Layout& layout, Log& log, bool create);

}  // namespace millrace::detail
