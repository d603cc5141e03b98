#include "millrace/cluster/key_schemas.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "millrace/proto/registry/registry.hpp"
#include "millrace/runtime/log/read_to_end.hpp"

namespace millrace::detail {
namespace {

constexpr std::chrono::seconds key_schema_timeout{5};
constexpr std::int32_t deferred_schema_id = -1;

/// Whether a source that is placed by `topic` stops on keys that have another schema id.
bool must_match_producer(const Plan& plan, const std::string& topic) {
  return std::ranges::any_of(plan.nodes, [&](const PlannedNode& node) {
    return node.placement.meets_repartition && node.placement.topic == topic;
  });
}

bool has_key_subject(const TopicUse& use) {
  try {
    use.registry->latest(use);
    return true;
  } catch (const FormatError&) {
    return false;
  }
}

/// Returns 0 if the keys have no schema id, and `deferred_schema_id` if their producer has yet to choose it.
std::int32_t resolve_key_schema_id(const Plan& plan, const KeyPlacement& placement,
                                   const std::shared_ptr<SchemaRegistry>& registry) {
  if (!registry) return 0;
  TopicUse use{.registry = registry,
               .topic = placement.topic,
               .is_key = true,
               .imitator = placement.imitator,
               .patience = key_schema_timeout};
  std::optional<Schema> own_schema;
  use.on_schema = [&](const Schema& schema) { own_schema = schema; };
  placement.key->converter(Form::stored, Form::topic, use);
  if (!own_schema) return 0;
  if (must_match_producer(plan, placement.topic) && !has_key_subject(use)) return deferred_schema_id;
  return registry->writer_for(*own_schema, use).id;
}

/// Returns the schema id of one of the oldest keys in `topic`, or 0 if it has none.
std::int32_t read_key_schema_id(const Layout& layout, const std::string& topic, Log& log) {
  if (!layout.topics.contains(topic)) return 0;
  constexpr Offset max_offset_count = 100;
  const std::vector<TopicPartition> partitions = layout.partitions_of(topic);
  const std::vector<Offset> starts = log.starts(partitions);
  const std::vector<Offset> ends = log.ends(partitions, End::stable);
  std::int32_t id = 0;
  const auto read_id = [&](const LogRecord& record) {
    if (id == 0 && record.key && record.key->size() > sizeof id && record.key->front() == 0)
      id = ByteReader{record.key->substr(1)}.big_endian<std::int32_t>();
  };
  for (std::size_t index = 0; index < partitions.size() && id == 0; ++index)
    read_range(log, partitions[index], starts[index], std::min(ends[index], starts[index] + max_offset_count),
               read_id);
  return id;
}

std::int32_t find_stored_schema_id(const wire::Manifest& stored, const KeyPlacement& placement) {
  for (const wire::Manifest::KeySchema& pinned : stored.key_schemas()) {
    if (pinned.topic() == placement.topic && pinned.layout() == placement.key->topic_layout)
      return pinned.id();
  }
  return 0;
}

}  // namespace

std::shared_ptr<const Plan> pin_key_schemas(const Layout& layout, const wire::Manifest& stored, Log& log,
                                            const std::shared_ptr<SchemaRegistry>& registry) {
  const auto choose_schema_id = [&](const KeyPlacement& placement) {
    std::int32_t id = find_stored_schema_id(stored, placement);
    // Tasks have since verified the topic's keys against the id that they use, so those keys have that id.
    if (id == deferred_schema_id) id = read_key_schema_id(layout, placement.topic, log);
    return id != 0 ? id : resolve_key_schema_id(*layout.plan, placement, registry);
  };
  auto pinned = std::make_shared<Plan>(*layout.plan);
  std::map<std::string, std::int32_t> ids_by_topic;
  for (PlannedNode& node : pinned->nodes) {
    KeyPlacement& placement = node.placement;
    if (!placement.key) continue;
    if (!ids_by_topic.contains(placement.topic)) ids_by_topic[placement.topic] = choose_schema_id(placement);
    placement.schema_id = ids_by_topic[placement.topic];
  }
  return pinned;
}

void add_key_schemas(const Plan& plan, wire::Manifest& manifest) {
  std::map<std::string, const KeyPlacement*> placements;
  for (const PlannedNode& node : plan.nodes) {
    if (node.placement.schema_id != 0) placements[node.placement.topic] = &node.placement;
  }
  for (const auto& [topic, placement] : placements) {
    wire::Manifest::KeySchema& entry = *manifest.add_key_schemas();
    entry.set_topic(topic);
    entry.set_layout(placement->key->topic_layout);
    entry.set_id(placement->schema_id);
  }
}

}  // namespace millrace::detail
