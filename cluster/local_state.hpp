#pragma once

#include <optional>

#include "millrace/runtime/task/layout.hpp"
#include "millrace/state/backend.hpp"
#include "millrace/state/query.hpp"

namespace millrace::detail {

/// The task whose state this is. Empty if its store is gone, or its changelog was made again.
std::optional<TaskId> task_of(const ShardInfo& shard, const Layout& layout);

/// As opposed to a global table's.
bool is_changelog_shard(const ShardInfo& shard);

/// Answers from a shard that no operator has open.
std::vector<StoreRow> read_shard(std::shared_ptr<Shard> shard, StoreKind kind, const StoreQuery& query);

}  // namespace millrace::detail
