#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include "millrace/runtime/task/commit_sizer.hpp"
#include "millrace/runtime/task/services.hpp"

namespace millrace::detail {

/// Decides when one task's open epoch closes, and how much more input it may take. An epoch closes as soon
/// as the input is exhausted. Under backlog it closes after at most 1 s, or when it reaches its share of the
/// memory budget or of the CommitSizer's limit.
class EpochPolicy {
 public:
  struct TaskConditions {
    /// A record can be read now.
    bool has_backlog = false;
    /// A record is being fetched, or the task is not polling its inputs.
    bool awaits_input = false;
    /// An input position has changed since the last epoch.
    bool has_advanced = false;
    /// An operator or a query is waiting for a commit.
    bool is_commit_requested = false;
    bool is_releasing = false;
  };

  struct EpochSize {
    std::size_t record_count = 0;
    std::size_t estimated_bytes = 0;
    /// It reached its share of the CommitSizer's limit.
    bool was_limited = false;
  };

  /// `memory_bytes` is for the open epochs of all tasks. With `is_manual_clock`, no epoch waits for another
  /// task's backlog.
  EpochPolicy(std::shared_ptr<HostLoad> load, std::shared_ptr<const CommitSizer> commit_sizer,
              std::size_t memory_bytes, bool is_manual_clock);
  EpochPolicy(const EpochPolicy&) = delete;
  EpochPolicy& operator=(const EpochPolicy&) = delete;
  ~EpochPolicy();

  /// Whether the task must stop reading.
  [[nodiscard]] bool is_full() const;
  /// Returns how many records the next tick may take, from 1 to `max_records`.
  [[nodiscard]] std::size_t limit_record_count(std::size_t max_records) const;
  /// Whether all that the task has done is committed.
  [[nodiscard]] bool is_committed() const { return uncommitted_count_ == 0 && !open_.dirty_since; }

  /// Returns the time at which the epoch should close, or nothing if that depends on a later event.
  std::optional<Micros> find_close_time(const TaskConditions& conditions, Micros now);
  EpochSize close_epoch(bool has_backlog);

  void on_records_read(std::size_t record_count, std::size_t bytes, bool has_backlog, Micros now);
  /// A tick of the open epoch is done, after which the operators buffer `buffered_bytes`.
  void on_records_processed(std::size_t record_count, std::size_t buffered_bytes);
  /// A closed epoch's barrier has passed all operators.
  void on_epoch_sealed(const EpochSize& size, std::size_t output_bytes, std::size_t change_bytes);
  void on_epoch_committed() { --uncommitted_count_; }
  /// The state writer has accepted these `change_bytes`.
  void on_changes_accepted(std::size_t change_bytes) { unwritten_bytes_ -= change_bytes; }

 private:
  struct OpenEpoch {
    std::optional<Micros> dirty_since{};
    std::size_t read_count = 0;
    std::size_t read_bytes = 0;
    std::size_t processed_count = 0;
    std::size_t buffered_bytes = 0;
  };

  [[nodiscard]] double estimate_bytes_per_record() const;
  [[nodiscard]] std::size_t estimate_bytes() const;
  [[nodiscard]] std::size_t get_commit_share() const;
  [[nodiscard]] Micros get_backlog_end(const TaskConditions& conditions) const;
  void set_backlog(bool has_backlog);

  std::shared_ptr<HostLoad> load_;
  std::shared_ptr<const CommitSizer> commit_sizer_;
  std::size_t memory_bytes_;
  bool is_manual_clock_;

  OpenEpoch open_;
  Micros max_duration_;
  bool has_backlog_ = false;
  /// Of the last sealed epoch that had records. It includes what operators emit only at the barrier.
  double sealed_bytes_per_record_ = 0;
  std::size_t uncommitted_count_ = 0;
  std::size_t unwritten_bytes_ = 0;
};

}  // namespace millrace::detail
