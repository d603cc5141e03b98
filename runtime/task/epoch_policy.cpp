#include "millrace/runtime/task/epoch_policy.hpp"

#include <algorithm>
#include <utility>

namespace millrace::detail {
namespace {

constexpr std::size_t max_uncommitted_epochs = 2;
constexpr std::size_t min_epoch_memory_share = 256 << 10;
// Keeps an epoch's fixed overhead, such as its input positions, small beside its records.
constexpr std::size_t min_epoch_commit_share = 16 << 10;
// Bounds an epoch whose growth the stores can't predict, and the work that a failure repeats.
constexpr std::size_t read_bytes_per_epoch_byte = 16;

// Under backlog, each epoch may last twice as long as the previous one.
constexpr Micros first_backlog_epoch_duration = std::chrono::milliseconds{250};
constexpr Micros max_backlog_epoch_duration = std::chrono::seconds{1};
// A shorter gap in a backlog is only a fetch or a transaction in flight.
constexpr Micros max_backlog_gap = std::chrono::milliseconds{20};

}  // namespace

EpochPolicy::EpochPolicy(std::shared_ptr<HostLoad> load, std::shared_ptr<const CommitSizer> commit_sizer,
                         std::size_t memory_bytes, bool is_manual_clock)
    : load_(std::move(load)),
      commit_sizer_(std::move(commit_sizer)),
      memory_bytes_(memory_bytes),
      is_manual_clock_(is_manual_clock),
      max_duration_(first_backlog_epoch_duration) {
  ++load_->running_tasks;
}

EpochPolicy::~EpochPolicy() {
  --load_->running_tasks;
  set_backlog(false);
}

bool EpochPolicy::is_full() const {
  const std::size_t share = std::max(min_epoch_memory_share, memory_bytes_ / load_->running_tasks);
  return open_.buffered_bytes >= share || open_.read_bytes >= share * read_bytes_per_epoch_byte ||
         unwritten_bytes_ >= share * (max_uncommitted_epochs + 2) || estimate_bytes() >= get_commit_share();
}

std::size_t EpochPolicy::limit_record_count(std::size_t max_records) const {
  const std::size_t share = get_commit_share();
  const auto free_bytes = static_cast<double>(share - std::min(share, estimate_bytes()));
  const double bytes_per_record = estimate_bytes_per_record();
  if (bytes_per_record * static_cast<double>(max_records) <= free_bytes) return max_records;
  return static_cast<std::size_t>(free_bytes / bytes_per_record) + 1;
}

std::optional<Micros> EpochPolicy::find_close_time(const TaskConditions& conditions, Micros now) {
  if (!open_.dirty_since && (open_.buffered_bytes > 0 || conditions.has_advanced)) open_.dirty_since = now;
  if (uncommitted_count_ >= max_uncommitted_epochs) return std::nullopt;
  if (!open_.dirty_since) return conditions.is_commit_requested ? std::optional{now} : std::nullopt;
  if (is_full() || conditions.is_releasing) return now;
  if (uncommitted_count_ > 0) return std::nullopt;

  // Closing before the committer may start again would only make the next records wait for another round.
  Micros close_time = conditions.has_backlog ? now : load_->next_commit_at.load();
  if (!conditions.is_commit_requested) close_time = std::max(close_time, get_backlog_end(conditions));
  return std::min(close_time, *open_.dirty_since + max_duration_);
}

EpochPolicy::EpochSize EpochPolicy::close_epoch(bool has_backlog) {
  max_duration_ =
      has_backlog ? std::min(2 * max_duration_, max_backlog_epoch_duration) : first_backlog_epoch_duration;
  const std::size_t bytes = estimate_bytes();
  ++uncommitted_count_;
  return {std::exchange(open_, {}).read_count, bytes, bytes >= get_commit_share()};
}

void EpochPolicy::on_records_read(std::size_t record_count, std::size_t bytes, bool has_backlog, Micros now) {
  open_.read_count += record_count;
  open_.read_bytes += bytes;
  if (has_backlog) load_->backlog_seen_at = now;
  set_backlog(has_backlog);
}

void EpochPolicy::on_records_processed(std::size_t record_count, std::size_t buffered_bytes) {
  open_.processed_count += record_count;
  open_.buffered_bytes = buffered_bytes;
}

void EpochPolicy::on_epoch_sealed(const EpochSize& size, std::size_t output_bytes, std::size_t change_bytes) {
  unwritten_bytes_ += change_bytes;
  if (size.record_count == 0) return;
  sealed_bytes_per_record_ =
      static_cast<double>(output_bytes + change_bytes) / static_cast<double>(size.record_count);
}

double EpochPolicy::estimate_bytes_per_record() const {
  if (open_.processed_count == 0) return sealed_bytes_per_record_;
  return std::max(sealed_bytes_per_record_,
                  static_cast<double>(open_.buffered_bytes) / static_cast<double>(open_.processed_count));
}

// It includes the ticks in flight, whose output is not known yet.
std::size_t EpochPolicy::estimate_bytes() const {
  return std::max(open_.buffered_bytes, static_cast<std::size_t>(estimate_bytes_per_record() *
                                                                 static_cast<double>(open_.read_count)));
}

std::size_t EpochPolicy::get_commit_share() const {
  return std::max(min_epoch_commit_share,
                  commit_sizer_->get_byte_limit() / std::max<std::size_t>(load_->backlogged_tasks, 1));
}

// A large epoch also waits for other tasks' backlogs, since upstream tasks will send the same keys again.
Micros EpochPolicy::get_backlog_end(const TaskConditions& conditions) const {
  if (conditions.has_backlog || conditions.awaits_input) return Micros::max();
  if (open_.buffered_bytes < min_epoch_memory_share || is_manual_clock_) return Micros::min();
  return load_->backlog_seen_at.load() + max_backlog_gap;
}

void EpochPolicy::set_backlog(bool has_backlog) {
  if (std::exchange(has_backlog_, has_backlog) == has_backlog) return;
  has_backlog ? ++load_->backlogged_tasks : --load_->backlogged_tasks;
}

}  // namespace millrace::detail
