#include "millrace/app/repair/portability.hpp"

#include <algorithm>
#include <array>

#include "millrace/app/repair/transaction.hpp"

namespace millrace::detail {
namespace {

constexpr std::string_view processors_rows = "a processor's rows";

/// The start of a format, which says what the rows mean.
std::string_view meaning_of(const StoreSpec& store) {
  return std::string_view{store.format}.substr(0, store.format.find(", "));
}

bool has_windowed_keys(const std::string& format) {
  return format.contains(" in windows of ") || format.contains(" in sessions");
}

/// Its rows are all of its state, and each is a key and a value.
bool holds_plain_rows(const StoreSpec& store) {
  constexpr std::array<std::string_view, 7> plain{"count",   "reduce",         "aggregate",    "cogroup",
                                                  "a table", "a joined table", processors_rows};
  return store.kind == StoreKind::key_value && std::ranges::count(plain, meaning_of(store)) > 0 &&
         !has_windowed_keys(store.key_format);
}

NodeId owner_of(const Plan& plan, const StoreSpec& store) {
  const auto owns = [&](const NodeSpec& node) { return std::ranges::count(node.stores, store.name) > 0; };
  return static_cast<NodeId>(std::ranges::find_if(plan.nodes, owns) - plan.nodes.begin());
}

const PlannedNode& sink_of(const Plan& plan, const PlannedNode& source) {
  return plan.nodes[plan.repartitions.at(source.repartition).sink];
}

}  // namespace

Portability portability_of(const Plan& plan, const StoreSpec& store) {
  if (!holds_plain_rows(store)) return {"Kafka Streams lays out such state differently: " + store.format};
  if (plan.stores.contains(store.name + "-members"))
    return {"it aggregates a grouped table, and needs each row's group, which Kafka Streams does not store"};

  bool beside_an_input = false;
  bool hashes_other_bytes = false;
  for (const NodeId id : plan.upstream_of(owner_of(plan, store), false)) {
    const PlannedNode& node = plan.nodes[id];
    beside_an_input = beside_an_input || node.role == Role::source;
    if (node.role != Role::repartition_source) continue;
    const bool follows_an_input = sink_of(plan, node).placement.key != nullptr;
    beside_an_input = beside_an_input || follows_an_input;
    hashes_other_bytes = hashes_other_bytes || (node.forms.key && !follows_an_input);
  }
  // A processor's keys need not be those of its records, so only the partition says where a row belongs.
  if (meaning_of(store) != processors_rows)
    return {.placing = beside_an_input ? Placing::same_partition : Placing::by_stored_key};
  if (!hashes_other_bytes) return {};
  return {"its processor is behind a repartition that sends keys of this type to other tasks than before"};
}

Portability portability_of(const Plan& plan, const Repartition& repartition) {
  const PlannedNode& sink = plan.nodes[repartition.sink];
  Portability found{.placing = sink.placement.key ? Placing::by_their_key : Placing::by_stored_key};
  if (carries_pairs(sink.repartition_format) || has_windowed_keys(sink.repartition_format))
    found.obstacle = "Kafka Streams lays out such records differently: " + sink.repartition_format;
  if (plan.nodes[sink.inputs.front().node].kind != "combine") return found;
  const std::string_view fold = meaning_of(plan.stores.at(sink.repartition));
  found.counts = fold == "count";
  if (!found.counts && fold != "reduce")
    found.obstacle = "here it carries partial aggregates, and not records";
  return found;
}

bool has_no_counterpart(const StoreSpec& store) {
  return store.format == "punctuators" || store.format.starts_with("timers by ");
}

const PlannedNode* copied_source(const Plan& plan, const StoreSpec& store) {
  if (store.copies.size() != 1) return nullptr;
  const PlannedNode* node = &plan.nodes[store.copies.front().node];
  while (node->kind == "materialize") node = &plan.nodes[node->inputs.front().node];
  const bool is_plain = node->role == Role::source && node->topics.size() == 1 &&
                        node->key_format == store.key_format && node->value_format == store.value_format;
  return is_plain ? node : nullptr;
}

}  // namespace millrace::detail
