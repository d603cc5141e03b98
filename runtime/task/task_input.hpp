#pragma once

#include <memory>
#include <optional>
#include <span>

#include "millrace/actors/trace.hpp"
#include "millrace/proto/pack.hpp"
#include "millrace/runtime/task/input_progress.hpp"

namespace millrace::detail {

/// One partition that a task reads, as a series of records: those of a repartition topic are unpacked.
class TaskInput {
 public:
  enum class State : std::uint8_t {
    /// `head` is the next record.
    ready,
    /// It has no more, up to its end if one is known.
    exhausted,
    /// There are records before its end that have not arrived yet.
    waiting,
    /// Its next message is past its end, so the ends must be found again.
    beyond_end,
  };

  TaskInput(TopicPartition partition, std::int32_t number, const stored::Position& position,
            std::unique_ptr<Reader> reader, bool packed, InputProgress progress);

  /// Moves to the next record, unless it has one.
  State advance() { return has_head_ ? State::ready : find_head(); }

  /// Done with `head`.
  void pop() { has_head_ = false; }

  /// Has the next `advance` look for new records again.
  void wake() { quiet_ = false; }

  /// From the first call on, it reads only up to its stable end in the latest round.
  void set_round(const std::shared_ptr<const EndsRound>& round);

  /// Tells the senders of the head's time, if it shows progress.
  void show_progress(Timestamp timestamp) {
    if (origin_.index < pack_.leading) progress_.on_sender_record(pack_.sender, timestamp);
  }

  [[nodiscard]] const RecordView& head() const { return *head_; }
  /// Of `head`, or of the message that could not be unpacked.
  [[nodiscard]] const Origin& origin() const { return origin_; }
  [[nodiscard]] const TopicPartition& partition() const { return partition_; }
  [[nodiscard]] InputProgress& get_progress() { return progress_; }
  [[nodiscard]] const InputProgress& get_progress() const { return progress_; }

  /// Of the first record that has not been popped.
  [[nodiscard]] Origin position() const;
  [[nodiscard]] stored::Position save() const;

 private:
  State find_head();
  void open_pack(const LogRecord& message);
  bool next_in_pack();

  TopicPartition partition_;
  stored::LogCursor first_cursor_;
  std::unique_ptr<Reader> reader_;
  bool packed_;
  InputProgress progress_;
  Origin resume_at_;
  std::optional<Offset> end_;

  std::span<const LogRecord> polled_;
  bool quiet_ = false;
  Pack pack_;
  std::optional<RecordCursor> pack_records_;
  std::uint32_t pack_next_ = 0;
  RecordView unpacked_;

  bool has_head_ = false;
  const RecordView* head_ = nullptr;
  Origin origin_;
};

}  // namespace millrace::detail
