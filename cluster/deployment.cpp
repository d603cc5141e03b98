#include "millrace/cluster/deployment.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "millrace/cluster/control_topic.hpp"
#include "millrace/cluster/data_loss_checks.hpp"
#include "millrace/cluster/key_schemas.hpp"
#include "millrace/cluster/manifest.hpp"
#include "millrace/proto/record_limits.hpp"
#include "millrace/runtime/log/journal/journal.hpp"

namespace millrace::detail {
namespace {

LogFacts look_up(const wire::Manifest& stored, const Layout& layout, Log& log) {
  LogFacts facts;
  std::vector<std::string> names;
  for (const auto& entry : stored.topics()) names.push_back(entry.topic());
  if (names.empty()) return facts;
  for (const auto& topic : log.describe(names)) {
    if (topic) facts.topic_ids[topic->name] = topic->id;
  }

  const bool adds_a_copy = std::ranges::any_of(layout.plan->stores, [&](const auto& store) {
    return !store.second.copies.empty() && !facts.topic_ids.contains(layout.changelog_topic(store.first));
  });
  std::vector<TopicPartition> consumed;
  for (const std::string& topic : stored.consumed()) {
    const auto info = layout.topics.find(topic);
    if (!adds_a_copy || info == layout.topics.end()) continue;
    for (std::int32_t partition = 0; partition < info->second.partitions; ++partition)
      consumed.push_back({topic, partition});
  }
  const std::vector<Offset> ends = consumed.empty() ? std::vector<Offset>{} : log.ends(consumed, End::stable);
  for (std::size_t index = 0; index < consumed.size(); ++index) {
    if (ends[index] > 0) facts.used_inputs.insert(consumed[index].topic);
  }
  return facts;
}

void remove_topics(const std::vector<std::string>& names, Log& log, const Diagnostics& diagnostics) {
  std::vector<std::string> existing;
  for (const auto& topic : names.empty() ? std::vector<std::optional<TopicInfo>>{} : log.describe(names)) {
    if (topic) existing.push_back(topic->name);
  }
  if (existing.empty()) return;
  log.remove(existing);
  diagnostics(Severity::warning, fmt::format("deleted the topics {}", fmt::join(existing, ", ")));
}

// Positions are copied to the group, over the offsets of any Kafka Streams application of the same id.
void check_group(const wire::Manifest& stored, const Layout& layout, Log& log,
                 const Diagnostics& diagnostics) {
  ConsumerGroup group;
  try {
    group = stored.generation() == 0 ? log.find_group(layout.application)
                                     : ConsumerGroup{.has_members = log.has_members(layout.application)};
    if (group.is_membership_unknown) group.has_members = log.has_members(layout.application);
  } catch (const EnvironmentError& error) {
    // Only the first start can spare those offsets, so it waits until the log can tell.
    if (stored.generation() == 0 && dynamic_cast<const LogError*>(&error) != nullptr) throw;
    diagnostics(Severity::warning,
                fmt::format("can't tell who else uses the consumer group: {}", error.what()));
  }
  if (group.has_members) {
    throw SetupError{
        fmt::format("the consumer group '{}' has live members, so another program runs under this "
                    "application id. Stop it, or choose another --application-id",
                    layout.application)};
  }
  const std::string positions = layout.positions_topic();
  // An offset of 0 tells of nothing that was read. A stream that is destroyed leaves such ones.
  const auto is_ours = [&](const PartitionOffset& each) {
    return each.offset > 0 && layout.topics.contains(each.partition.topic);
  };
  if (std::ranges::none_of(group.offsets, is_ours) || log.find_topic(positions)) return;
  throw SetupError{
      fmt::format("the consumer group '{0}' holds another program's offsets, which this start would "
                  "overwrite. Nothing was changed. Choose a way forward:\n"
                  "  --take-over {0}\n      continues where that Kafka Streams application stopped\n"
                  "  --application-id NEW\n      starts afresh beside it\n"
                  "  --reset\n      gives those offsets up, so that the next start reads its input afresh",
                  layout.application)};
}

void check_internal_replication(const Layout& layout, Log& log) {
  std::vector<std::string> names{ControlTopic{layout.application}.decisions.topic,
                                 JournalSettings{layout.application}.topic().name};
  for (const TopicSpec& topic : layout.internal_topics) names.push_back(topic.name);
  log.check_replication(names);
}

void report_incomplete_inputs(const Layout& layout, Log& log, const Diagnostics& diagnostics) {
  std::vector<TopicInfo> tables;
  for (const StageLayout& stage : layout.stages) {
    for (const auto& [source, topic] : stage.inputs) {
      if (layout.plan->nodes[source].is_table_source()) tables.push_back(layout.topics.at(topic));
    }
  }
  for (const TopicInfo& table : tables) warn_if_table_is_truncated(log, table, diagnostics);
  warn_if_tombstones_expired(log, layout.application, tables, diagnostics);
  for (const auto& [name, table] : layout.plan->globals)
    warn_if_table_is_truncated(log, layout.topics.at(table.topic), diagnostics);

  std::vector<std::string> excluded = layout.excluded_topics;
  std::erase_if(excluded,
                [&](const std::string& name) { return name.starts_with(own_topic(layout.application, "")); });
  if (excluded.empty()) return;
  diagnostics(Severity::info,
              fmt::format("these topics match a source's pattern, but are not read since they are named like "
                          "internal topics: {}",
                          fmt::join(excluded, ", ")));
}

}  // namespace

Layout lay_out(const Intent& intent, Log& log, const Diagnostics& diagnostics) {
  std::vector<std::string> created;
  Layout layout = lay_out(intent.plan, intent.application, log, intent.create_with, &created);
  if (!created.empty())
    diagnostics(Severity::info, fmt::format("created the topics {}", fmt::join(created, ", ")));
  return layout;
}

Deployment deploy(const Intent& intent, const wire::Manifest& stored, bool alone, Log& log,
                  const Diagnostics& diagnostics) {
  if (intent.repair) {
    if (!alone) return {.needs_solitude = true};
    Deployment repaired{.manifest = intent.repair(stored, log)};
    // A node that checked its plan meanwhile sees the new generation, and checks again.
    repaired.manifest.set_generation(stored.generation() + 1);
    return repaired;
  }
  if (stored.take_over() == wire::Manifest::BEGUN) {
    throw SetupError{
        fmt::format("a take-over for the application '{}' is unfinished: let it end, run it again, or "
                    "abandon it with --reset",
                    intent.application)};
  }

  Layout layout = lay_out(intent, log, diagnostics);
  layout.previous_inputs.assign(stored.consumed().begin(), stored.consumed().end());
  if (intent.is_starting) {
    check_group(stored, layout, log, diagnostics);
    check_internal_replication(layout, log);
  }
  const std::vector<Conflict> conflicts = find_conflicts(stored, layout, look_up(stored, layout, log));
  const auto is_dropped = [&](const Conflict& conflict) {
    return !conflict.state.empty() && intent.drop_state.contains(conflict.state);
  };
  if (!std::ranges::all_of(conflicts, is_dropped)) throw SetupError{explain(intent.application, conflicts)};

  layout.plan = pin_key_schemas(layout, stored, log, intent.registry);

  std::vector<std::string> doomed;
  for (const auto& entry : stored.topics()) {
    if (std::ranges::contains(conflicts, entry.topic(), &Conflict::topic)) doomed.push_back(entry.topic());
  }
  if (!doomed.empty() && !alone) return {.needs_solitude = true};
  check_unread_records(log, intent.application, doomed, intent.discard_unread, diagnostics);
  remove_topics(doomed, log, diagnostics);
  if (intent.is_starting) report_incomplete_inputs(layout, log, diagnostics);

  attach_internal_topics(layout, log, true);
  wire::Manifest manifest = successor(stored, manifest_of(layout));
  return {.layout = std::make_shared<const Layout>(std::move(layout)), .manifest = std::move(manifest)};
}

void throw_still_running(const std::set<std::string>& nodes) {
  throw SetupError{fmt::format("can't change state while the application runs, on {}. Stop every node first",
                               fmt::join(nodes, ", "))};
}

}  // namespace millrace::detail
