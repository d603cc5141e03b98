#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "millrace/runtime/task/environment.hpp"
#include "millrace/runtime/task/tombstone_deadline.hpp"

namespace millrace::detail {

struct Changelog {
  std::string store;
  TopicPartition partition;
  std::shared_ptr<Shard> shard;
  /// The shard is restored once it has reached this offset.
  Offset target = 0;
  /// Where the topic starts.
  Offset start = 0;
  TombstoneDeadline deadline{};
};

/// For each task, its stores' changelogs, with shards that can be brought up to date from them: any other is
/// wiped. The targets are past every open transaction. Blocks.
std::vector<std::vector<Changelog>> open_changelogs(const Environment& environment,
                                                    const std::vector<TaskId>& tasks);

/// Reads one changelog into its shard. If the changelog was truncated, or may have lost a tombstone that the
/// shard needs, it wipes the shard and starts again.
class ChangelogReplay {
 public:
  enum class Progress : std::uint8_t { has_more, drained, restarted };

  /// `environment` must outlive it. `wake` is as for `Log::open_reader`.
  ChangelogReplay(const Environment& environment, Changelog opened, std::function<void()> wake);

  /// Writes to the shard about `bytes` of what has arrived. Below the offset `hold_below` it keeps a smaller
  /// `batch` for the next call, since a store takes a large one at a fraction of the cost for each row.
  /// Throws SetupError if the changelog repeatedly can't be read within its `delete.retention.ms`.
  Progress replay_batch(RecordBuffer& batch, std::size_t bytes, Offset hold_below = 0);

  /// The offsets to the target. It is not 0 before the shard's position is validated.
  [[nodiscard]] std::int64_t get_lag() const;

  Changelog changelog;

 private:
  void open_reader();
  Progress fill_batch(RecordBuffer& batch, std::size_t bytes);
  void restart(const std::string& reason);

  const Environment* environment_;
  std::function<void()> wake_;
  std::unique_ptr<Reader> reader_;
  int missed_deadline_count_ = 0;
};

}  // namespace millrace::detail
