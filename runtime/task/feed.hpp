#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "millrace/actors/epoch.hpp"
#include "millrace/actors/operators/source.hpp"
#include "millrace/actors/runner.hpp"
#include "millrace/runtime/task/environment.hpp"
#include "millrace/runtime/task/progress_reporter.hpp"
#include "millrace/runtime/task/task_failure.hpp"
#include "millrace/runtime/task/task_input.hpp"
#include "millrace/runtime/task/task_watermarks.hpp"

namespace millrace::detail {

struct InputStart {
  StageInput input;
  stored::Position position;
  /// False if the position comes from the reset policy, and has yet to be committed.
  bool committed = false;
};

/// What an epoch's commit records of how far its task has read.
struct Checkpoint {
  /// For the positions topic.
  std::vector<Output> outputs;
  std::vector<PartitionOffset> offsets;
};

/// Merges a task's inputs into ticks, oldest record first, and keeps its stream time.
///
/// A task with several inputs, or with upstream tasks to keep pace with, reads only up to ends that were all
/// found together. So it has seen whatever was written, to any of its inputs, before the record in hand was.
class Feed {
 public:
  enum class State : std::uint8_t {
    ready,
    /// Nothing can be read until more is written.
    exhausted,
    /// For records that are on their way.
    waiting,
    /// For `set_ends`.
    needs_ends,
    /// The next record is the one that failed before.
    at_suspect,
    /// So many dead letters have gathered that a tick must account for them.
    needs_tick,
  };

  Feed(const Environment& environment, const TaskId& task, const std::vector<InputStart>& starts,
       const std::optional<RecordPosition>& suspect, Runner& sources, const std::function<void()>& wake);

  /// Looks for new records.
  State poll();

  /// Emits records into the runner's tick until it is full or the feed is not ready, and sets its clocks.
  /// Returns the bytes read.
  std::size_t fill(Tick& tick, std::size_t most_records);
  void set_end_of(Tick& tick);

  [[nodiscard]] State state() const { return state_; }
  void pass_suspect() { suspect_.reset(); }
  /// In the state `at_suspect`: steps past that record, and adds its dead letter to the next checkpoint.
  void divert_suspect(const LetterOrder& order, const DestinationFinder& find_destination);
  [[nodiscard]] bool is_past_suspect() const;

  /// Empty for a task that needs no ends.
  [[nodiscard]] std::vector<PartitionRange> watched() const;
  /// `requested_at` is a steady time in milliseconds.
  void set_ends(const std::vector<Offset>& offsets, Timestamp requested_at);
  /// The value for `Tick::caught_up_at`.
  [[nodiscard]] Timestamp get_caught_up_at() const;

  /// Whether a tick without records could move a clock.
  [[nodiscard]] bool have_watermarks_advanced() const { return watermarks_->have_advanced(highest_time_); }
  /// The upstream task that holds back the clocks or a stream, if any.
  [[nodiscard]] std::optional<TaskId> clock_holder() const;

  /// Whether a checkpoint now would differ from the last.
  [[nodiscard]] bool moved() const;
  Checkpoint checkpoint(Timestamp now);

  /// Call for each tick, in order, when all operators have finished it. Adds progress messages to its epoch.
  void on_tick_done(const Tick& tick);

 private:
  struct Input {
    TaskInput records;
    std::size_t source = 0;
    std::unique_ptr<Decoder> decoder;
    /// The head's time, once it is decoded.
    std::optional<Timestamp> time{};
    std::optional<Origin> saved{};
    /// The head, if dead letters are on.
    RecordBuffer original{};
    /// The inputs that must have delivered their earlier table updates before the head is processed.
    std::vector<const InputProgress*> awaited_tables{};
  };

  struct OutgoingRepartition {
    WatermarkGroup group;
    ProgressReporter reporter;
  };

  void open_input(const InputStart& start, const Stage& stage, const std::function<void()>& wake);
  void connect_progress(const std::vector<InputStart>& starts, std::size_t stage);
  [[nodiscard]] static const InputProgress* find_awaited_table(const Input& input);
  State choose();
  State load(Input& input);
  void emit(Input& input, Tick& tick);
  Timestamp advance_stream_time(const Trace& trace);

  const Environment& environment_;
  std::int32_t partition_;
  Runner& sources_;
  std::vector<Input> inputs_;
  std::optional<Ends> ends_;
  bool has_ends_ = false;
  std::optional<TaskWatermarks> watermarks_;
  WatermarkGroup stream_time_group_;
  bool keeps_originals_ = false;
  /// Of the records that could not be read since the last tick.
  std::size_t rejected_bytes_ = 0;
  std::vector<OutgoingRepartition> outgoing_;
  std::optional<Origin> suspect_;
  std::vector<Output> letters_;

  State state_ = State::waiting;
  Input* oldest_ = nullptr;
  /// Copying it is several times faster than the `rep stos` with which g++ makes a new one.
  const Trace blank_trace_{};
  Trace in_hand_;
  Timestamp highest_time_ = no_time;
  Timestamp stream_time_ = no_time;
  /// That of the last tick.
  Timestamp future_limit_ = no_time;
};

}  // namespace millrace::detail
