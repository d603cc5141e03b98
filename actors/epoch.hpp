#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "millrace/actors/drop_reason.hpp"
#include "millrace/actors/outbox.hpp"
#include "millrace/state/store.hpp"

namespace millrace::detail {

struct StoreChanges {
  std::string store;
  SealedEpoch sealed;
  std::shared_ptr<Shard> shard;
  std::shared_ptr<WriteProgress> progress;
  /// Past these changes in the changelog, once they have committed.
  Offset end = 0;
};

struct DropCount {
  std::string operator_name;
  DropReason reason = DropReason::null_key;
  std::uint64_t count = 0;
};

/// A read that the store's owner makes at the barrier, and that is answered once the epoch has committed.
struct PendingQuery {
  std::string store;
  StoreQuery query;
  std::function<void(std::vector<StoreRow>)> answer;
  /// Called instead if the epoch does not commit.
  std::function<void(const std::string&)> fail;
  std::vector<StoreRow> rows{};
};

/// All that a task did between two barriers. Each actor adds its part, under the mutex, as the barrier
/// passes.
struct Epoch {
  std::mutex mutex;
  std::vector<Output> outputs;
  std::vector<StoreChanges> changes;
  std::vector<DropCount> drops;
  std::vector<PendingQuery> queries;
};

}  // namespace millrace::detail
