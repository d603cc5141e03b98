#include "millrace/runtime/task/state_writer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "millrace/runtime/log/rules.hpp"
#include "millrace/runtime/task/shard_age.hpp"

namespace millrace::detail {
namespace {

// Also bounds how much of a changelog a crash replays.
constexpr std::chrono::seconds longest_delay{10};
constexpr std::chrono::seconds leader_epoch_interval{2};

}  // namespace

StateWriter::StateWriter(Environment environment, std::function<void(const std::string&)> lost)
    : environment_(std::move(environment)), lost_(std::make_shared<const Backend::Watcher>(std::move(lost))) {
  environment_.disk->watch(lost_);
}

void StateWriter::on_start() {
  leader_epochs_.emplace(environment_, [me = self(this)] {
    me.send([](StateWriter& writer) { writer.leader_epochs_->update(leader_epoch_interval); });
  });
  leader_epochs_->update(Micros{0});
}

void StateWriter::accept(const TaskId& task, std::vector<StoreChanges> changes,
                         const std::function<void()>& accepted) {
  for (StoreChanges& epoch : changes) {
    Unwritten& unwritten = stores_[{task, epoch.store}];
    report_truncation(unwritten, epoch);
    unwritten.bytes += epoch.sealed.changes.bytes().size();
    bytes_ += epoch.sealed.changes.bytes().size();
    unwritten.epochs.push_back(std::move(epoch));
  }
  for (auto store = stores_.lower_bound({task, {}}); store != stores_.end() && store->first.first == task;
       ++store) {
    Unwritten& unwritten = store->second;
    if (!unwritten.epochs.empty() && unwritten.epochs.back().progress->wants_write()) write(unwritten);
  }
  while (bytes_ > environment_.tuning.memory.unwritten()) {
    write(
        std::ranges::max_element(stores_, {}, [](const auto& store) { return store.second.bytes; })->second);
  }
  flush_soon();
  accepted();
}

void StateWriter::report_truncation(const Unwritten& unwritten, const StoreChanges& next) const {
  const Offset previous_end = unwritten.epochs.empty() ? next.shard->offset() : unwritten.epochs.back().end;
  if (next.end >= previous_end) return;
  const ShardInfo shard = next.shard->info();
  environment_.diagnostics(
      Severity::error,
      fmt::format(
          "{} was truncated before offset {}: store '{}' will lack those rows when it is next restored",
          name_of({shard.name, shard.partition}), previous_end, next.store));
}

void StateWriter::write_task(const TaskId& task, const std::function<void()>& written) {
  for (auto store = stores_.lower_bound({task, {}}); store != stores_.end() && store->first.first == task;) {
    write(store->second);
    store = stores_.erase(store);
  }
  written();
}

void StateWriter::write(Unwritten& unwritten) {
  bytes_ -= std::exchange(unwritten.bytes, 0);
  const std::vector<StoreChanges> epochs = std::exchange(unwritten.epochs, {});
  if (epochs.empty() || failed_) return;
  std::vector<const RecordBuffer*> buffers;
  std::ranges::transform(epochs, std::back_inserter(buffers),
                         [](const StoreChanges& epoch) { return &epoch.sealed.changes; });
  const StoreChanges& last = epochs.back();
  try {
    // The process may have been frozen since the epoch.
    const Timestamp date = get_batch_date(last.sealed.changes, scheduler().wall_time());
    const ShardInfo shard = last.shard->info();
    write_dated(*last.shard, std::move(buffers), last.end, date,
                leader_epochs_->get_leader_epoch({shard.name, shard.partition}, date));
    last.progress->mark_written(last.sealed.number);
  } catch (...) {
    on_exception(current_exception_text());
  }
}

void StateWriter::flush_soon() {
  if (!std::exchange(scheduled_, true)) self(this).send_after(longest_delay, &StateWriter::write_and_flush);
}

void StateWriter::write_and_flush() {
  scheduled_ = false;
  for (auto& [name, unwritten] : stores_) write(unwritten);
  environment_.disk->flush();
}

void StateWriter::on_exception(const std::string& what) {
  if (!std::exchange(failed_, true)) (*lost_)("the local stores can't be written: " + what);
}

}  // namespace millrace::detail
