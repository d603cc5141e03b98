#include "millrace/cluster/local_state.hpp"

#include "millrace/state/key_value_space.hpp"
#include "millrace/state/timeline_space.hpp"

namespace millrace::detail {

std::optional<TaskId> task_of(const ShardInfo& shard, const Layout& layout) {
  for (const Stage& stage : layout.plan->stages) {
    for (const std::string& store : stage.stores) {
      const TopicInfo& changelog = layout.topics.at(layout.changelog_topic(store));
      if (changelog.name == shard.name && changelog.id == shard.changelog_id)
        return TaskId{stage.name, shard.partition};
    }
  }
  return std::nullopt;
}

bool is_changelog_shard(const ShardInfo& shard) { return !shard.name.starts_with("global "); }

std::vector<StoreRow> read_shard(std::shared_ptr<Shard> shard, StoreKind kind, const StoreQuery& query) {
  Store store{std::move(shard), std::make_shared<CacheBudget>(0), 0};
  const DefaultSerde<std::string> as_bytes;
  if (kind == StoreKind::key_value) {
    KeyValueSpace<std::string> rows{store, main_space, as_bytes};
    return store.answer(query);
  }
  TimelineSpace<std::string> rows{store, main_space, as_bytes,
                                  kind == StoreKind::versioned ? Retention::versioned : Retention::windowed};
  return store.answer(query);
}

}  // namespace millrace::detail
