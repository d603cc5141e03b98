#include "millrace/runtime/task/layout.hpp"

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "millrace/proto/record_limits.hpp"
#include "millrace/runtime/dsl/topic_pattern.hpp"
#include "millrace/runtime/task/partition_counts.hpp"
#include "millrace/runtime/task/positions.hpp"

namespace millrace::detail {
namespace {

// Kafka's default retention: a task that is less far behind still reads every update of a table.
constexpr std::int64_t table_compaction_lag_ms = 7 * 86'400'000LL;

using SourceTopics = std::map<NodeId, std::vector<std::string>>;

SourceTopics source_topics(const Plan& plan, Log& log, std::vector<std::string>& excluded_topics) {
  SourceTopics topics;
  std::set<std::string> named;
  for (const auto& [name, table] : plan.globals) named.insert(table.topic);
  for (NodeId id = 0; id < plan.nodes.size(); ++id) {
    if (plan.nodes[id].role != Role::source) continue;
    topics[id] = plan.nodes[id].topics;
    named.insert(topics[id].begin(), topics[id].end());
  }
  const std::string& letters = plan.dead_letters.topic;
  if (named.contains(letters))
    throw SetupError(fmt::format("the dead-letter topic '{}' is also an input of the topology", letters));
  for (auto& [id, names] : topics) {
    const std::string& pattern = plan.nodes[id].pattern;
    if (pattern.empty()) continue;
    const auto matches_pattern = compile_topic_pattern(pattern);
    for (const std::string& name : log.topic_names()) {
      if (name.starts_with("__") || name == letters || !matches_pattern(name)) continue;
      if (is_own_topic(name)) {
        excluded_topics.push_back(name);
        continue;
      }
      if (!named.insert(name).second) {
        throw SetupError(fmt::format("the topic '{}' matches the pattern '{}', but another source reads it",
                                     name, pattern));
      }
      names.push_back(name);
    }
    if (names.empty())
      throw SetupError(fmt::format("no topic matches the pattern '{}' on {}", pattern, log.description()));
    std::ranges::sort(names);
  }
  return topics;
}

/// Adds the topics that exist to the layout, and returns the others.
std::vector<TopicSpec> look_up(Layout& layout, Log& log, const std::vector<TopicSpec>& wanted) {
  std::vector<std::string> names;
  std::ranges::transform(wanted, std::back_inserter(names), &TopicSpec::name);
  std::vector<TopicSpec> missing;
  for (std::size_t i = 0; const std::optional<TopicInfo>& info : log.describe(names)) {
    if (info) layout.topics[info->name] = *info;
    if (!info) missing.push_back(wanted[i]);
    ++i;
  }
  return missing;
}

/// Returns the names of the topics that it made.
std::vector<std::string> require(Layout& layout, Log& log, const std::vector<TopicSpec>& wanted,
                                 bool create) {
  const std::vector<TopicSpec> missing = look_up(layout, log, wanted);
  std::vector<std::string> names;
  std::ranges::transform(missing, std::back_inserter(names), &TopicSpec::name);
  if (missing.empty()) return names;
  if (!create) {
    throw SetupError(fmt::format("the topic{} '{}' {} not exist on {}", names.size() > 1 ? "s" : "",
                                 absl::StrJoin(names, "', '"), names.size() > 1 ? "do" : "does",
                                 log.description()));
  }
  log.create(missing);
  if (!look_up(layout, log, missing).empty()) throw LogError("a topic that was just made has gone");
  return names;
}

// Of records with equal timestamps the first input's goes first, and a stream should see its table's update.
void add_input(StageLayout& stage, const StageInput& input, const Plan& plan) {
  const auto is_table = [&](const StageInput& each) { return plan.nodes[each.source].is_table_source(); };
  stage.inputs.insert(
      is_table(input) ? std::ranges::partition_point(stage.inputs, is_table) : stage.inputs.end(), input);
}

void list_internal_topics(Layout& layout, const std::map<NodeId, std::int32_t>& counts) {
  const Plan& plan = *layout.plan;
  layout.internal_topics.push_back(positions_topic_of(layout.application));
  for (const auto& [name, ends] : plan.repartitions) {
    layout.internal_topics.push_back({layout.repartition_topic(name), counts.at(ends.source), Cleanup::trim});
  }
  for (std::size_t stage = 0; stage < plan.stages.size(); ++stage) {
    for (const std::string& store : plan.stages[stage].stores) {
      layout.internal_topics.push_back(
          {layout.changelog_topic(store), layout.stages[stage].tasks, Cleanup::compact});
    }
  }
}

}  // namespace

Layout lay_out(std::shared_ptr<const Plan> plan, const std::string& application, Log& log,
               std::int32_t create_with, std::vector<std::string>* created) {
  check_topic_part("application", application);
  Layout layout{
      .plan = std::move(plan), .application = application, .stages = {}, .internal_topics = {}, .topics = {}};
  SourceTopics sources = source_topics(*layout.plan, log, layout.excluded_topics);

  std::set<std::string> names;
  for (const auto& [id, topics] : sources) names.insert(topics.begin(), topics.end());
  for (const PlannedNode& node : layout.plan->nodes) names.insert(node.topics.begin(), node.topics.end());
  const std::string& letters = layout.plan->dead_letters.topic;
  if (!letters.empty()) names.insert(letters);
  std::vector<TopicSpec> wanted;
  std::ranges::transform(names, std::back_inserter(wanted),
                         [&](const auto& name) { return TopicSpec{name, create_with}; });
  for (const PlannedNode& node : layout.plan->nodes) {
    for (TopicSpec& spec : wanted) {
      if (!node.is_table_source() || !std::ranges::contains(node.topics, spec.name)) continue;
      spec.cleanup = Cleanup::compact;
      spec.min_compaction_lag_ms = table_compaction_lag_ms;
    }
  }
  // A global table has no changelog, so its topic must keep every row.
  for (const auto& [name, table] : layout.plan->globals) {
    std::erase_if(wanted, [&sought = table.topic](const TopicSpec& each) { return each.name == sought; });
    wanted.push_back({table.topic, create_with, Cleanup::compact});
  }
  std::vector<std::string> made = require(layout, log, wanted, create_with > 0);
  if (created != nullptr) *created = std::move(made);
  if (!letters.empty() && layout.topics.at(letters).needs_keys)
    throw SetupError(
        fmt::format("the dead-letter topic '{}' is compacted, so it would lose letters", letters));

  const std::map<NodeId, std::int32_t> counts = partition_counts(*layout.plan, sources, layout.topics);
  for (const auto& [name, ends] : layout.plan->repartitions)
    sources[ends.source] = {layout.repartition_topic(name)};
  layout.stages.resize(layout.plan->stages.size());
  for (const auto& [id, topics] : sources) {
    StageLayout& stage = layout.stages[layout.plan->nodes[id].stage];
    stage.tasks = std::max(stage.tasks, counts.at(id));
    for (const std::string& topic : topics) add_input(stage, {id, topic}, *layout.plan);
  }
  list_internal_topics(layout, counts);
  return layout;
}

void attach_internal_topics(Layout& layout, Log& log, bool create) {
  require(layout, log, layout.internal_topics, create);
  for (const TopicSpec& spec : layout.internal_topics) {
    const TopicInfo& info = layout.topics.at(spec.name);
    if (info.partitions != spec.partitions) {
      throw SetupError(fmt::format("the internal topic '{}' has {} partitions, but this topology needs {}",
                                   spec.name, info.partitions, spec.partitions));
    }
    if (info.cleanup != spec.cleanup) {
      throw SetupError(fmt::format("the internal topic '{}' would lose data: it needs {}", spec.name,
                                   spec.cleanup == Cleanup::compact
                                       ? "cleanup.policy=compact"
                                       : "cleanup.policy=delete and retention.ms=-1"));
    }
  }
}

std::string Layout::changelog_topic(const std::string& store) const {
  return fmt::format("{}{}{}-changelog", application, own_topic_mark, store);
}

std::string Layout::repartition_topic(const std::string& repartition) const {
  return fmt::format("{}{}{}-repartition", application, own_topic_mark, repartition);
}

std::string Layout::positions_topic() const { return positions_topic_of(application).name; }

std::vector<std::string> Layout::get_written_internal_topics(std::size_t stage) const {
  std::vector<std::string> names;
  for (const std::string& store : plan->stages[stage].stores) names.push_back(changelog_topic(store));
  for (const auto& [name, repartition] : plan->repartitions) {
    if (plan->nodes[repartition.sink].stage == stage) names.push_back(repartition_topic(name));
  }
  return names;
}

std::vector<TaskId> Layout::tasks() const {
  std::vector<TaskId> all;
  for (std::size_t stage = 0; stage < stages.size(); ++stage) {
    for (std::int32_t partition = 0; partition < stages[stage].tasks; ++partition)
      all.push_back({plan->stages[stage].name, partition});
  }
  return all;
}

std::size_t Layout::stage_of(const TaskId& task) const {
  const auto found = std::ranges::find(plan->stages, task.stage, &Stage::name);
  if (found == plan->stages.end()) throw SetupError(fmt::format("this topology has no task {}", task.text()));
  return static_cast<std::size_t>(found - plan->stages.begin());
}

std::vector<StageInput> Layout::inputs_of(std::size_t stage, std::int32_t partition) const {
  std::vector<StageInput> inputs;
  std::ranges::copy_if(stages[stage].inputs, std::back_inserter(inputs), [&](const StageInput& input) {
    return partition < topics.at(input.topic).partitions;
  });
  return inputs;
}

std::vector<TopicPartition> Layout::partitions_of(const std::string& topic) const {
  std::vector<TopicPartition> all;
  all.reserve(topics.at(topic).partitions);
  for (std::int32_t partition = 0; partition < topics.at(topic).partitions; ++partition)
    all.push_back({topic, partition});
  return all;
}

std::vector<TopicPartition> Layout::global_partitions() const {
  std::vector<TopicPartition> all;
  for (const auto& [name, table] : plan->globals)
    std::ranges::move(partitions_of(table.topic), std::back_inserter(all));
  return all;
}

std::vector<TopicPartition> Layout::input_partitions() const {
  std::vector<TopicPartition> all;
  for (const StageLayout& stage : stages) {
    for (const StageInput& input : stage.inputs)
      std::ranges::move(partitions_of(input.topic), std::back_inserter(all));
  }
  return all;
}

}  // namespace millrace::detail
