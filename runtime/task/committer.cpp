#include "millrace/runtime/task/committer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <map>

#include "millrace/runtime/task/housekeeper.hpp"
#include "millrace/runtime/task/services.hpp"
#include "millrace/runtime/task/state_writer.hpp"

namespace millrace::detail {
namespace {

bool writes_nothing(const Commit& commit) {
  return commit.epoch->outputs.empty() && commit.epoch->changes.empty();
}

void reject_commit(const Commit& commit, const std::string& reason) {
  for (const PendingQuery& query : commit.epoch->queries) query.fail(reason);
  commit.done(reason);
}

// Under a quota, the broker's delays come in bursts that are one quota window apart.
bool was_recently_throttled(const Log& log) {
  const auto elapsed = log.get_time_since_throttle();
  return elapsed && *elapsed < std::chrono::seconds{30};
}

}  // namespace

std::size_t count_output_bytes(const Epoch& epoch) {
  std::size_t bytes = 0;
  for (const Output& output : epoch.outputs) bytes += output.records.bytes().size();
  return bytes;
}

std::size_t count_change_bytes(const Epoch& epoch) {
  std::size_t bytes = 0;
  for (const StoreChanges& changes : epoch.changes) bytes += changes.sealed.changes.bytes().size();
  return bytes;
}

Committer::Committer(Environment environment, std::shared_ptr<HostLoad> load, std::unique_ptr<Writer> writer,
                     ActorRef<StateWriter> state_writer, ActorRef<Housekeeper> housekeeper, HostEvents events)
    : environment_(std::move(environment)),
      load_(std::move(load)),
      writer_(std::move(writer)),
      state_writer_(std::move(state_writer)),
      housekeeper_(std::move(housekeeper)),
      events_(std::move(events)),
      pacer_(environment_.tuning.commit_gap, environment_.tuning.local_log) {}

void Committer::submit(Commit commit) {
  if (failure_) return reject_commit(commit, *failure_);
  if (commit.is_abandoned && *commit.is_abandoned)
    return reject_commit(commit, "task " + commit.task.text() + " has stopped");
  if (waiting_.empty() && writes_nothing(commit)) return announce(commit);
  waiting_.push_back(std::move(commit));
  schedule_commit();
}

void Committer::schedule_commit() {
  if (std::exchange(scheduled_, true)) return;
  const Micros pause_left = std::max(Micros{0}, load_->next_commit_at.load() - scheduler().steady_time());
  self(this).send_after(pause_left + pacer_.linger(), [](Committer& committer) {
    committer.scheduled_ = false;
    committer.commit_waiting();
  });
}

void Committer::settle(const TaskId& task, std::function<void()> settled) {
  settling_.emplace_back(task, std::move(settled));
  commit_waiting();
  finish_settled_tasks();
}

void Committer::finish_settled_tasks() {
  std::erase_if(settling_, [this](const auto& entry) {
    if (std::ranges::contains(waiting_, entry.first, &Commit::task)) return false;
    state_writer_.send(&StateWriter::write_task, entry.first, entry.second);
    return true;
  });
}

// Epochs keep their order. The host's own writes are never deferred, since heartbeats are among them.
CommitSizer::Sample Committer::defer_excess_commits() {
  const std::size_t byte_limit = environment_.commit_sizer->get_byte_limit();
  CommitSizer::Sample sample;
  std::size_t epoch_bytes = 0;
  for (Commit& commit : std::exchange(waiting_, {})) {
    const bool is_epoch = commit.task != TaskId{};
    if (is_epoch && epoch_bytes >= byte_limit) {
      sample.was_limited = true;
      deferred_.push_back(std::move(commit));
      continue;
    }
    const std::size_t bytes = std::max(commit.estimated_bytes,
                                       count_output_bytes(*commit.epoch) + count_change_bytes(*commit.epoch));
    if (is_epoch) epoch_bytes += bytes;
    sample.bytes += bytes;
    sample.was_limited |= commit.was_limited;
    waiting_.push_back(std::move(commit));
  }
  return sample;
}

void Committer::commit_waiting() {
  if (waiting_.empty()) return;
  const Micros began = scheduler().steady_time();
  // An epoch that closed during this transaction would keep its task's later records out of the next.
  load_->next_commit_at = began + pacer_.pause();
  CommitSizer::Sample sample = defer_excess_commits();
  try {
    write_transaction();
  } catch (const SetupError& error) {
    if (events_.write_denied) events_.write_denied(std::current_exception(), error.what());
    return on_exception(error.what());
  } catch (...) {
    environment_.commit_sizer->on_failure(sample.bytes, scheduler().steady_time() - began);
    return on_exception(current_exception_text());
  }
  const Micros now = scheduler().steady_time();
  sample.duration = now - began;
  sample.is_throttled = was_recently_throttled(*environment_.log);
  environment_.commit_sizer->on_commit(sample);
  pacer_.on_transaction(now - began);
  load_->next_commit_at = now + pacer_.pause();
  environment_.board->with([&](TaskFacts& facts) { facts.transactions.add(now - began); });
  pass_changes_on();
  for (Commit& commit : std::exchange(waiting_, std::exchange(deferred_, {}))) announce(commit);
  finish_settled_tasks();
  if (!waiting_.empty()) schedule_commit();
}

void Committer::write_transaction() {
  std::vector<Append> appends;
  std::vector<std::pair<std::size_t, Offset*>> wanted_ends;
  for (const Commit& commit : waiting_) {
    for (const Output& output : commit.epoch->outputs)
      appends.push_back({{output.topic, output.partition}, &output.records});
    for (StoreChanges& changes : commit.epoch->changes) {
      wanted_ends.emplace_back(appends.size(), &changes.end);
      appends.push_back({.to = {environment_.layout->changelog_topic(changes.store), commit.task.partition},
                         .records = &changes.sealed.changes,
                         .wants_end = true,
                         .is_bare = true});
    }
  }
  writer_->commit(appends);
  for (const auto& [index, end] : wanted_ends) *end = appends[index].end;
}

// A task's epochs in one transaction share one changelog offset, so a store must take all of them or none.
void Committer::pass_changes_on() {
  struct Share {
    std::vector<StoreChanges> changes;
    std::vector<std::function<void()>> accepted;
  };

  std::map<TaskId, Share> shares;
  for (Commit& commit : waiting_) {
    if (commit.epoch->changes.empty()) continue;
    Share& share = shares[commit.task];
    std::ranges::move(commit.epoch->changes, std::back_inserter(share.changes));
    share.accepted.push_back(std::move(commit.changes_accepted));
  }
  for (auto& [task, share] : shares) {
    state_writer_.send(&StateWriter::accept, task, std::move(share.changes),
                       [all = std::move(share.accepted)] {
                         for (const auto& accepted : all) accepted();
                       });
  }
}

void Committer::announce(Commit& commit) {
  Epoch& epoch = *commit.epoch;
  std::vector<std::string> first_drops;
  const std::string& dead_letters = environment_.layout->plan->dead_letters.topic;
  for (const Output& output : epoch.outputs) {
    if (output.topic == dead_letters)
      environment_.board->note_dead_letters(commit.task, output.records, scheduler().wall_time());
  }
  environment_.board->with([&](TaskFacts& facts) {
    if (commit.first_read) facts.latencies.add(scheduler().steady_time() - *commit.first_read);
    for (const auto& [partition, offset] : commit.offsets) facts.committed[partition] = offset;
    for (const auto& [name, reason, count] : epoch.drops) {
      const std::uint64_t total = facts.dropped[{name, reason}] += count;
      if (total > count) continue;
      const std::string deed =
          reason == DropReason::dead_letter
              ? fmt::format("sending records to the dead-letter topic '{}'", dead_letters)
              : fmt::format("dropping records ({})", name_of(reason));
      first_drops.push_back(fmt::format("operator '{}' is {}; the node's status counts them", name, deed));
    }
  });
  for (const std::string& line : first_drops) environment_.diagnostics(Severity::warning, line);

  if (!commit.offsets.empty()) housekeeper_.send(&Housekeeper::note, std::move(commit.offsets));
  for (PendingQuery& query : epoch.queries) query.answer(std::move(query.rows));
  commit.done(std::nullopt);
}

void Committer::on_exception(const std::string& what) {
  if (failure_) return;
  failure_ = what;
  for (const Commit& commit : std::exchange(waiting_, {})) reject_commit(commit, what);
  for (const Commit& commit : std::exchange(deferred_, {})) reject_commit(commit, what);
  events_.writer_lost(what);
  finish_settled_tasks();
}

}  // namespace millrace::detail
