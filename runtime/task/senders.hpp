#pragma once

#include <vector>

#include <map>
#include "millrace/proto/positions.pb.h"
#include "millrace/runtime/task/ends.hpp"
#include "millrace/runtime/task/layout.hpp"

namespace millrace::detail {

/// The progress of the tasks that write one repartition topic, as one of its readers knows it. There is an
/// entry for each pair of a sender and a reader, so they are kept in columns of numbers.
class Senders {
 public:
  Senders(const Layout& layout, const Repartition& repartition, const stored::Position& position);

  /// The partitions that the senders read, and those of users' topics further upstream.
  void list_inputs(Ends& ends) const;

  /// Judges again who is idle, for the records that had arrived when these ends were found.
  void judge(const Ends& ends);

  /// Whether every sender has processed all that was written upstream before these ends were found.
  [[nodiscard]] bool have_reached(const Ends& ends) const;

  void hear_record(std::int32_t sender, Timestamp timestamp) {
    const std::size_t index = index_of(sender);
    if (timestamp <= times_[index]) return;
    times_[index] = timestamp;
    if (!is_idle_[index]) update_watermark(index);
  }

  /// `ends` are those that `judge` was last called with.
  void hear_progress(std::int32_t sender, std::string_view message, const Ends& ends);

  /// The lowest of the senders' watermarks.
  [[nodiscard]] Timestamp get_watermark() const { return watermarks_[slowest_]; }
  [[nodiscard]] TaskId slowest() const { return {stage_, static_cast<std::int32_t>(slowest_)}; }
  [[nodiscard]] Timestamp leading() const;
  /// The value of `SenderProgress::source_offset_sums` for this repartition.
  [[nodiscard]] std::int64_t get_source_offset_sum() const;

  void save(stored::Position& position) const;

 private:
  /// One topic that the senders read. Its columns have an entry for each sender that has a partition of it.
  struct Input {
    std::string topic;
    /// For a repartition topic: the users' topics upstream of it, once for each chain of repartitions.
    std::vector<std::string> source_topics{};
    /// Below every end until the sender reports it.
    std::vector<Offset> read_up_to{};
    /// Empty for a user's topic.
    std::vector<std::int64_t> source_offset_sums{};
    /// The sum of the ends of `source_topics`, as of the last `judge`.
    std::int64_t source_end_sum = 0;

    [[nodiscard]] std::int64_t sum_source_ends(const Ends& ends) const;
    [[nodiscard]] bool has_reached(std::size_t sender, Offset end, std::int64_t end_sum) const;
  };

  [[nodiscard]] std::size_t index_of(std::int32_t sender) const;
  [[nodiscard]] Timestamp compute_watermark(std::size_t sender) const;
  void update_watermark(std::size_t sender);
  void update_all_watermarks();
  void find_slowest();

  std::string stage_;
  std::vector<Input> inputs_;
  /// The partition count of each topic that `inputs_` names.
  std::map<std::string, std::int32_t> watched_topics_;
  std::vector<Timestamp> times_;
  /// `end_of_time` for a sender that is not held.
  std::vector<Timestamp> hold_times_;
  std::vector<bool> is_idle_;
  /// A sender's time, or its hold time while it is idle.
  std::vector<Timestamp> watermarks_;
  /// The first with the lowest watermark.
  std::size_t slowest_ = 0;
};

}  // namespace millrace::detail
