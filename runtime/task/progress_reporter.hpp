#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "millrace/actors/outbox.hpp"
#include "millrace/runtime/task/task_input.hpp"

namespace millrace::detail {

/// Tells the readers of one repartition topic how far this task has got. It reports only on the inputs whose
/// records can reach that topic, so a cycle of stages does not pass messages around for ever.
class ProgressReporter {
 public:
  ProgressReporter(const TopicInfo& topic, std::int32_t sender, std::vector<const TaskInput*> inputs);

  /// Whether a message is due even though no input position has changed.
  [[nodiscard]] bool has_news() const;

  /// Call when an epoch is closed.
  void on_barrier();

  /// Call for each closed epoch, in order, once its operators are done. `hold_time` is the lowest timestamp
  /// of the records that they still delay. Adds a message for each partition, unless it would repeat the last
  /// one.
  void append_messages(Timestamp hold_time, Timestamp wall_time, std::vector<Output>& outputs);

 private:
  struct Progress {
    Timestamp stream_time = no_time;
    Timestamp hold_time = end_of_time;
    /// As `inputs_`.
    std::vector<Offset> offsets{};
    std::vector<std::int64_t> source_offset_sums{};

    bool operator==(const Progress&) const = default;
  };

  [[nodiscard]] Timestamp get_upstream_watermark() const;
  [[nodiscard]] std::string encode_message(const Progress& progress) const;

  std::string topic_;
  std::int32_t partition_count_;
  std::int32_t sender_;
  std::vector<const TaskInput*> inputs_;
  /// Of the epochs that are closed and not done.
  std::deque<Progress> pending_;
  std::optional<Timestamp> upstream_watermark_at_barrier_;
  std::optional<Progress> last_sent_;
};

}  // namespace millrace::detail
