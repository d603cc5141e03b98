#pragma once

#include <algorithm>
#include <memory>
#include <optional>

#include "millrace/runtime/task/senders.hpp"

namespace millrace::detail {

/// How far one input partition of a task has got: in event time, and against the ends that the task has
/// found.
class InputProgress {
 public:
  /// `own_end` names the partition, and the step in which its stable end is found. `senders` is empty unless
  /// it belongs to a repartition topic that carries progress.
  InputProgress(PartitionRange own_end, const stored::Position& position, std::optional<Senders> senders);

  /// Adds the ends that it needs. With `watches_transactions`, an open transaction counts as unread input.
  void list_ends(Ends& ends, bool watches_transactions);

  void set_round(std::shared_ptr<const EndsRound> round);
  /// The partition's stable end in that round.
  [[nodiscard]] Offset get_stable_end(const EndsRound& round) const;

  /// Call when all records before `position` have been processed, and no later one can be taken just now.
  void on_pause(Offset position) {
    is_drained_ = position >= written_end_;
    if (pending_round_ && position != reviewed_position_) review_rounds(position);
  }
  /// Call when a record has been read, before it is processed.
  void on_next_record(Timestamp timestamp) {
    is_drained_ = false;
    next_time_ = timestamp;
  }
  void on_unread_message() { is_drained_ = false; }
  /// Call for each processed record whose timestamp may move a clock.
  void on_record(Timestamp timestamp) { highest_time_ = std::max(highest_time_, timestamp); }
  void on_sender_record(std::int32_t sender, Timestamp timestamp) {
    if (senders_) senders_->hear_record(sender, timestamp);
  }
  void on_sender_progress(std::int32_t sender, std::string_view message);

  /// No record that is in order, and is still to come, has a lower timestamp. `end_of_time` if none is known
  /// of.
  [[nodiscard]] Timestamp get_watermark() const {
    if (senders_) return senders_->get_watermark();
    return is_drained_ ? end_of_time : std::max(highest_time_, next_time_);
  }
  /// The highest timestamp that it has read, or that any of its senders has.
  [[nodiscard]] Timestamp get_leading_time() const;

  /// The latest round such that all that was written before it, here or upstream, has been processed. Null if
  /// there is none yet. Under continuous input it keeps advancing, even though the senders are never idle.
  [[nodiscard]] const EndsRound* get_completed_round() const { return completed_round_.get(); }
  [[nodiscard]] const std::optional<Senders>& get_senders() const { return senders_; }

  void save(stored::Position& position) const;

 private:
  [[nodiscard]] Offset get_written_end(const EndsRound& round) const;
  void review_rounds(Offset position);

  PartitionRange own_end_;
  bool watches_transactions_ = false;
  std::optional<Senders> senders_;
  Timestamp highest_time_;
  Timestamp next_time_ = no_time;
  Offset written_end_ = 0;
  bool is_drained_ = false;

  std::shared_ptr<const EndsRound> latest_round_;
  /// The oldest round that is known and not completed. Later rounds do not replace it.
  std::shared_ptr<const EndsRound> pending_round_;
  std::shared_ptr<const EndsRound> completed_round_;
  std::optional<Offset> reviewed_position_;
};

}  // namespace millrace::detail
