#include "millrace/cluster/manifest.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "millrace/cluster/control_state.hpp"
#include "millrace/cluster/key_schemas.hpp"
#include "millrace/proto/structs/shape.hpp"
#include "millrace/runtime/task/replay_hazards.hpp"

namespace millrace::detail {
namespace {

using Internal = wire::Manifest::InternalTopic;
using StageEntry = wire::Manifest::Stage;

void add_topic(wire::Manifest& manifest, const Layout& layout, Internal::Kind kind, const std::string& name,
               const std::string& format, const std::string& topic) {
  const auto spec = std::ranges::find(layout.internal_topics, topic, &TopicSpec::name);
  if (spec == layout.internal_topics.end()) return;
  Internal& entry = *manifest.add_topics();
  entry.set_kind(kind);
  entry.set_name(name);
  entry.set_format(format);
  entry.set_topic(topic);
  entry.set_partitions(spec->partitions);
  if (const auto info = layout.topics.find(topic); info != layout.topics.end())
    entry.set_topic_id(info->second.id);
}

template <class Entries, class Key>
auto* find_entry(const Entries& entries, const std::string& wanted, Key key) {
  const auto found = std::find_if(entries.begin(), entries.end(),
                                  [&](const auto& entry) { return std::invoke(key, entry) == wanted; });
  return found == entries.end() ? nullptr : &*found;
}

const Internal* find_topic(const wire::Manifest& manifest, const std::string& topic) {
  return find_entry(manifest.topics(), topic, [](const Internal& entry) { return entry.topic(); });
}

/// Whether nodes that run `old` can go on beside those that run `stage`.
bool runs_alike(const StageEntry& old, const StageEntry& stage, const wire::Manifest& stored) {
  const auto alike = [](const auto& one, const auto& other) { return same(one, other); };
  if (!std::ranges::equal(old.inputs(), stage.inputs(), alike) || old.tasks() != stage.tasks()) return false;
  return std::ranges::none_of(stored.stages(), [&](const StageEntry& other) {
    return other.name() != old.name() &&
           std::ranges::find_first_of(other.stores(), stage.stores()) != other.stores().end();
  });
}

/// Whether a stage of `stored` has another number of tasks in `updated`.
bool has_resized_stage(const wire::Manifest& stored, const wire::Manifest& updated) {
  return std::ranges::any_of(updated.stages(), [&](const StageEntry& stage) {
    return std::ranges::any_of(stored.stages(), [&](const StageEntry& old) {
      return old.name() == stage.name() && old.tasks() != stage.tasks();
    });
  });
}

std::string difference(const Internal& old, const Internal* now, const LogFacts& facts) {
  if (now == nullptr) return "is no longer in the topology";
  if (!format_fits(old.format(), now->format()))
    return fmt::format("held [{}] and would now hold [{}]", old.format(), now->format());
  if (old.partitions() != now->partitions())
    return fmt::format("has {} partitions and would now have {}", old.partitions(), now->partitions());
  const auto id = facts.topic_ids.find(old.topic());
  if (id == facts.topic_ids.end()) return fmt::format("is lost: its topic '{}' was deleted", old.topic());
  if (id->second != old.topic_id())
    return fmt::format("is lost: its topic '{}' was deleted and made again", old.topic());
  return {};
}

// A repartition places each record by its key, whichever partition it came from. But a table's updates of one
// key must stay in order, which they do not across two partitions.
bool tolerates_grown_input(const Internal& entry, const Layout& layout, NodeId source) {
  const auto spec = std::ranges::find(layout.internal_topics, entry.topic(), &TopicSpec::name);
  return entry.kind() == Internal::REPARTITION && entry.partitions() == spec->partitions &&
         !layout.plan->nodes[source].is_table_source();
}

void find_resized_inputs(const wire::Manifest& stored, const Layout& layout,
                         std::vector<Conflict>& conflicts) {
  std::map<std::string, std::int32_t> before;
  for (const StageEntry& stage : stored.stages()) {
    for (const auto& input : stage.inputs()) before[input.topic()] = input.partitions();
  }
  for (std::size_t stage = 0; stage < layout.stages.size(); ++stage) {
    for (const auto& [source, topic] : layout.stages[stage].inputs) {
      if (layout.plan->nodes[source].role != Role::source || !before.contains(topic)) continue;
      const std::int32_t now = layout.topics.at(topic).partitions;
      if (before[topic] == now) continue;
      for (const std::string& filled : layout.get_written_internal_topics(stage)) {
        const Internal* entry = find_topic(stored, filled);
        if (entry == nullptr) continue;
        if (now > before[topic] && tolerates_grown_input(*entry, layout, source)) continue;
        conflicts.push_back(
            {entry->name(),
             fmt::format("{} depends on the topic '{}', which had {} partitions and now has {}",
                         title(*entry), topic, before[topic], now),
             filled, false});
      }
    }
  }
}

std::set<std::string> topics_copied_by(const StoreSpec& store, const Layout& layout) {
  std::set<NodeId> feeders;
  for (const Link& table : store.copies) {
    for (const NodeId node : layout.plan->upstream_of(table.node, true)) feeders.insert(node);
  }
  std::set<std::string> topics;
  for (const StageLayout& stage : layout.stages) {
    for (const auto& [source, topic] : stage.inputs) {
      if (feeders.contains(source)) topics.insert(topic);
    }
  }
  return topics;
}

void find_incomplete_copies(const wire::Manifest& stored, const Layout& layout, const LogFacts& facts,
                            std::vector<Conflict>& conflicts) {
  for (const auto& [name, store] : layout.plan->stores) {
    if (find_topic(stored, layout.changelog_topic(name)) != nullptr) continue;
    for (const std::string& topic : topics_copied_by(store, layout)) {
      if (!facts.used_inputs.contains(topic)) continue;
      conflicts.push_back(
          {name, fmt::format("the new store '{}' copies a table from the topic '{}', which has been "
                             "read already, so the copy would lack the earlier rows",
                             name, topic)});
    }
  }
}

}  // namespace

std::string title(const Internal& entry) {
  if (entry.kind() == Internal::POSITIONS) return "the record of input positions";
  return fmt::format("the {} '{}'", entry.kind() == Internal::STORE ? "store" : "repartition", entry.name());
}

wire::Manifest manifest_of(const Layout& layout) {
  const Plan& plan = *layout.plan;
  wire::Manifest manifest;
  std::map<std::string, std::size_t> by_name;
  for (std::size_t index = 0; index < plan.stages.size(); ++index) by_name[plan.stages[index].name] = index;
  for (const auto& [name, index] : by_name) {
    StageEntry& stage = *manifest.add_stages();
    stage.set_name(name);
    stage.set_tasks(layout.stages[index].tasks);
    const auto& stores = plan.stages[index].stores;
    for (const std::string& store : std::set(stores.begin(), stores.end())) stage.add_stores(store);
    std::vector<StageInput> inputs = layout.stages[index].inputs;
    std::ranges::sort(inputs, {}, &StageInput::topic);
    for (const auto& [source, topic] : inputs) {
      const bool is_users = plan.nodes[source].role == Role::source;
      auto& input = *stage.add_inputs();
      input.set_topic(topic);
      if (!is_users) continue;
      input.set_partitions(layout.topics.at(topic).partitions);
      input.set_table(is_table_input(plan, source));
      manifest.add_consumed(topic);
    }
  }
  add_key_schemas(plan, manifest);
  manifest.set_dead_letter_topic(plan.dead_letters.topic);
  add_topic(manifest, layout, Internal::POSITIONS, {}, {}, layout.positions_topic());
  for (const auto& [name, store] : plan.stores)
    add_topic(manifest, layout, Internal::STORE, name, store.format, layout.changelog_topic(name));
  for (const auto& [name, repartition] : plan.repartitions) {
    add_topic(manifest, layout, Internal::REPARTITION, name, plan.nodes[repartition.sink].repartition_format,
              layout.repartition_topic(name));
  }
  return manifest;
}

wire::Manifest successor(const wire::Manifest& stored, wire::Manifest wanted) {
  std::set consumed(stored.consumed().begin(), stored.consumed().end());
  consumed.insert(wanted.consumed().begin(), wanted.consumed().end());
  wanted.mutable_consumed()->Assign(consumed.begin(), consumed.end());
  // The readers of a repartition topic must know every task that writes it.
  const bool has_new_senders = has_resized_stage(stored, wanted);
  for (StageEntry& stage : *wanted.mutable_stages()) {
    const bool reads_repartition =
        std::ranges::any_of(stage.inputs(), [](const auto& input) { return input.partitions() == 0; });
    const auto* old =
        find_entry(stored.stages(), stage.name(), [](const StageEntry& entry) { return entry.name(); });
    const bool is_compatible =
        old != nullptr && runs_alike(*old, stage, stored) && !(reads_repartition && has_new_senders);
    stage.set_generation(is_compatible ? old->generation() : stored.generation() + 1);
  }
  wanted.set_generation(stored.generation());
  if (stored.generation() == 0 || !same(wanted, stored)) wanted.set_generation(stored.generation() + 1);
  return wanted;
}

std::vector<Conflict> find_conflicts(const wire::Manifest& stored, const Layout& layout,
                                     const LogFacts& facts) {
  const wire::Manifest wanted = manifest_of(layout);
  std::vector<Conflict> conflicts;
  find_resized_inputs(stored, layout, conflicts);
  for (const Internal& old : stored.topics()) {
    const std::string found = difference(old, find_topic(wanted, old.topic()), facts);
    if (!found.empty()) conflicts.push_back({old.name(), title(old) + " " + found, old.topic()});
  }
  find_incomplete_copies(stored, layout, facts, conflicts);
  return conflicts;
}

std::string explain(const std::string& application, const std::vector<Conflict>& conflicts) {
  std::string text =
      fmt::format("this topology does not fit the stored state of the application '{}':\n", application);
  std::set<std::string> states;
  for (const Conflict& conflict : conflicts) {
    text += "  - " + conflict.difference + "\n";
    states.insert(conflict.state);
  }
  text += std::ranges::all_of(conflicts, &Conflict::is_reversible)
              ? "Nothing was changed. Undo the difference, or stop all nodes and choose a way forward:\n"
              : "No state was deleted. Stop all nodes and choose a way forward:\n";
  if (!states.contains("")) {
    text += fmt::format(
        "  --drop-state {}\n      deletes what these hold; those still in the topology start empty\n",
        fmt::join(states, " --drop-state "));
  }
  return text +
         "  --reset\n      deletes all state and positions, so that the next start reads its input afresh\n" +
         "  --application-id NEW\n      starts afresh beside the old state";
}

}  // namespace millrace::detail
