#include "millrace/runtime/task/follower.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "millrace/runtime/task/shard_age.hpp"

namespace millrace::detail {
namespace {

constexpr std::size_t least_batch_bytes = 128 << 10;
constexpr std::size_t most_batch_bytes = 64 << 20;
constexpr std::chrono::seconds restore_report_interval{10};

}  // namespace

Follower::Follower(Environment environment, TaskId task, std::vector<Changelog> changelogs,
                   std::size_t memory, Done done)
    : environment_(std::move(environment)),
      task_(std::move(task)),
      changelogs_(std::move(changelogs)),
      batch_bytes_(std::clamp(memory / std::max<std::size_t>(changelogs_.size(), 1), least_batch_bytes,
                              most_batch_bytes)),
      done_(std::move(done)) {}

Follower::~Follower() = default;

void Follower::on_start() {
  for (Changelog& changelog : std::exchange(changelogs_, {})) {
    const LogPosition position = get_shard_position(*changelog.shard);
    const bool is_behind = std::max(position.offset, changelog.start) < changelog.target;
    // A changelog that was truncated may have grown to the same end again.
    if (!is_behind && position.leader_epoch == no_leader_epoch) continue;
    replays_.push_back(
        {{environment_, std::move(changelog), [me = self(this)] { me.send(&Follower::read); }}});
    if (is_behind) replays_.back().batch.reserve(batch_bytes_ + (batch_bytes_ / 8));
  }
  environment_.board->with([&](TaskFacts& facts) { facts.restore_total[task_] = lag(); });
  self(this).send_after(restore_report_interval, &Follower::watch, lag());
  read();
}

void Follower::read() {
  if (!done_) return;
  bool has_more = false;
  for (auto& [replay, batch] : replays_) {
    has_more |= replay.replay_batch(batch, batch_bytes_, replay.changelog.target) !=
                ChangelogReplay::Progress::drained;
  }
  if (lag() == 0) return finish(std::nullopt);
  environment_.board->with([&](TaskFacts& facts) { facts.restore_lag[task_] = lag(); });
  // One batch a message, so that other actors get the thread, and a request to stop gets through.
  if (has_more) self(this).send(&Follower::read);
}

std::int64_t Follower::lag() const {
  std::int64_t sum = 0;
  for (const auto& [replay, batch] : replays_) sum += replay.get_lag();
  return sum;
}

void Follower::watch(std::int64_t earlier_lag) {
  if (!done_) return;
  const bool is_stuck = lag() == earlier_lag;
  environment_.diagnostics(
      is_stuck ? Severity::warning : Severity::info,
      fmt::format("task {} is restoring, with {} changelog offsets to go{}", task_.text(), lag(),
                  is_stuck
                      ? ", and has stopped advancing: the log is away, or a transaction there is still open"
                      : ""));
  self(this).send_after(restore_report_interval, &Follower::watch, lag());
}

void Follower::finish(std::optional<TaskFailure> failure) {
  if (!done_) return;
  replays_.clear();
  environment_.board->with([&](TaskFacts& facts) { facts.restore_lag.erase(task_); });
  std::exchange(done_, nullptr)(std::move(failure));
}

void Follower::on_exception(const std::string& what) {
  finish(TaskFailure{.what = "restoring failed: " + what, .transient = is_handling_unavailable()});
}

}  // namespace millrace::detail
