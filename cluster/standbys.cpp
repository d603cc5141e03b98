#include "millrace/cluster/standbys.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "millrace/cluster/control_state.hpp"
#include "millrace/cluster/local_state.hpp"
#include "millrace/cluster/query_codec.hpp"

namespace millrace::detail {
namespace {

using namespace std::chrono_literals;

constexpr Micros tick_length = 1s;
constexpr std::uint64_t ticks_per_report = 10;
constexpr std::uint64_t ticks_per_sweep = 600;
// A copy that has caught up gathers this much before each write.
constexpr Micros gathering = 40ms;
// Small, since a task's start waits for the batch in hand.
constexpr std::size_t batch_bytes = std::size_t{1} << 20;
// A copy is warm once it is this close behind, and cold again only well beyond that.
constexpr Micros warm_within = 250ms;
constexpr Micros cold_beyond = 10s;

}  // namespace

std::int64_t Standbys::Copy::lag() const {
  std::int64_t sum = 0;
  for (const ChangelogReplay& replay : replays) sum += replay.get_lag();
  return sum;
}

void Standbys::on_start() {
  strand_.emplace(self<Actor>(this), scheduler());
  strand_->after(tick_length, [this] { tick(); });
}

// The copies are opened again at the next tick.
void Standbys::on_exception(const std::string& what) {
  for (auto& [task, copy] : copies_) copy = {};
  batch_.clear();
  trouble(what);
  take_stock();
}

void Standbys::arrange(const std::set<TaskId>& followed, std::set<TaskId> kept,
                       const std::function<void()>& done) {
  kept_ = std::move(kept);
  std::erase_if(copies_, [&](const auto& copy) {
    if (followed.contains(copy.first)) return false;
    environment_.board->with([&](TaskFacts& facts) { facts.restore_lag.erase(copy.first); });
    return true;
  });
  done();
  for (const TaskId& task : followed) copies_[task];
  take_stock();
  open_copies();
}

void Standbys::tick() {
  strand_->after(tick_length, [this] { tick(); });
  if (++ticks_ % ticks_per_sweep == 0) drop_unused();
  if (ticks_ % ticks_per_report == 0) {
    report_progress();
    update_retentions();
    if (std::exchange(has_unflushed_, false))
      strand_->errand([disk = environment_.disk] { disk->flush(); }, [] {},
                      [this](const Mishap& mishap) { trouble(mishap.what); });
  }
  take_stock();
  open_copies();
  ask_for_ends();
}

void Standbys::open_copies() {
  std::vector<TaskId> tasks;
  for (const auto& [task, copy] : copies_) {
    if (copy.replays.empty()) tasks.push_back(task);
  }
  if (tasks.empty()) return;
  std::vector<std::vector<Changelog>> opened = open_changelogs(environment_, tasks);
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    for (Changelog& changelog : opened[index]) {
      copies_[tasks[index]].replays.emplace_back(environment_, std::move(changelog),
                                                 strand_->callback([this] { read_soon(gathering); }));
    }
  }
  ask_for_ends();
  read_soon(Micros{0});
}

void Standbys::ask_for_ends() {
  std::vector<TopicPartition> partitions;
  for (const auto& [task, copy] : copies_) {
    for (const auto& replay : copy.replays) partitions.push_back(replay.changelog.partition);
  }
  if (partitions.empty() || std::exchange(asking_, true)) return;
  strand_->errand([log = environment_.log, partitions] { return log->ends(partitions, End::stable); },
                  [this, partitions, asked_at = now()](const std::vector<Offset>& ends) {
                    asking_ = false;
                    std::map<TopicPartition, Offset> found;
                    for (std::size_t index = 0; index < ends.size(); ++index)
                      found[partitions[index]] = ends[index];
                    for (auto& [task, copy] : copies_) {
                      if (copy.replays.empty() || !found.contains(copy.replays.front().changelog.partition))
                        continue;
                      for (ChangelogReplay& replay : copy.replays) {
                        Changelog& changelog = replay.changelog;
                        changelog.target = found.at(changelog.partition);
                        changelog.deadline.observe_end(changelog.target, asked_at);
                      }
                      copy.targets_as_of = asked_at;
                    }
                    take_stock();
                  },
                  [this](const Mishap& mishap) {
                    asking_ = false;
                    trouble(mishap.what);
                  });
}

void Standbys::update_retentions() {
  std::set<std::string> topics;
  for (const auto& [task, copy] : copies_) {
    for (const ChangelogReplay& replay : copy.replays) topics.insert(replay.changelog.partition.topic);
  }
  if (topics.empty() || is_describing_) return;
  const auto apply = [this](const std::vector<std::optional<TopicInfo>>& described) {
    std::map<std::string, std::int64_t> retentions_ms;
    for (const std::optional<TopicInfo>& topic : described) {
      if (topic) retentions_ms[topic->name] = get_delete_retention_ms(*topic);
    }
    for (auto& [task, copy] : copies_) {
      for (ChangelogReplay& replay : copy.replays) {
        const auto found = retentions_ms.find(replay.changelog.partition.topic);
        if (found != retentions_ms.end()) replay.changelog.deadline.set_retention_ms(found->second);
      }
    }
  };
  is_describing_ = true;
  strand_->errand([log = environment_.log,
                   names = std::vector(topics.begin(), topics.end())] { return log->describe(names); },
                  [this, apply](const std::vector<std::optional<TopicInfo>>& described) {
                    is_describing_ = false;
                    apply(described);
                  },
                  [this](const Mishap& /*mishap*/) { is_describing_ = false; });
}

void Standbys::read_soon(Micros delay) {
  if (std::exchange(read_is_due_, true)) return;
  strand_->after(delay, [this] {
    read_is_due_ = false;
    read();
  });
}

void Standbys::read() {
  const std::size_t share = batch_bytes / std::clamp<std::size_t>(copies_.size(), 1, 8);
  bool has_more = false;
  for (auto& [task, copy] : copies_) {
    for (ChangelogReplay& replay : copy.replays) {
      const Shard& shard = *replay.changelog.shard;
      const Offset before = shard.offset();
      const ChangelogReplay::Progress progress = replay.replay_batch(batch_, share);
      if (progress == ChangelogReplay::Progress::restarted)
        copy.complete_as_of = copy.targets_as_of = std::nullopt;
      has_more |= progress != ChangelogReplay::Progress::drained;
      has_unflushed_ |= shard.offset() != before;
    }
  }
  take_stock();
  if (has_more) read_soon(Micros{0});
}

void Standbys::take_stock() {
  std::set<std::string> warm;
  bool wants_ends = false;
  for (auto& [task, copy] : copies_) {
    const std::int64_t lag = copy.lag();
    environment_.board->with([&, &id = task](TaskFacts& facts) { facts.restore_lag[id] = lag; });
    const bool reached_targets = lag == 0 && copy.targets_as_of;
    if (reached_targets) copy.complete_as_of = std::exchange(copy.targets_as_of, std::nullopt);
    const Micros allowed = warm_.contains(task.text()) ? cold_beyond : warm_within;
    if (copy.complete_as_of && now() - *copy.complete_as_of <= allowed) {
      warm.insert(task.text());
    } else {
      wants_ends |= reached_targets;
    }
  }
  if (wants_ends) ask_for_ends();
  if (warm != warm_) warmed_(warm_ = std::move(warm));
}

void Standbys::report_progress() {
  for (auto& [task, copy] : copies_) {
    const std::int64_t lag = copy.lag();
    const bool is_stuck = std::exchange(copy.reported_lag, lag) == lag;
    if (lag == 0 || warm_.contains(task.text())) continue;
    environment_.diagnostics(is_stuck ? Severity::warning : Severity::info,
                             fmt::format("the copy of task {} is warming, with {} changelog offsets to go{}",
                                         task.text(), lag, is_stuck ? ", and has stopped advancing" : ""));
  }
}

// A shard goes when two sweeps in a row have found it unused.
void Standbys::drop_unused() {
  const std::set<TopicPartition> unused_before = std::exchange(unused_, {});
  for (Backend* backend : {environment_.disk.get(), environment_.memory.get()}) {
    for (const ShardInfo& shard : backend->shards()) {
      const auto task = task_of(shard, *environment_.layout);
      if (!is_changelog_shard(shard) || (task && (kept_.contains(*task) || copies_.contains(*task))))
        continue;
      const TopicPartition name{shard.name, shard.partition};
      unused_.insert(name);
      if (unused_before.contains(name)) backend->drop(shard.name, shard.partition);
    }
  }
}

void Standbys::trouble(const std::string& what) {
  if (std::exchange(last_trouble_, what) != what)
    environment_.diagnostics(Severity::warning, "this node's standbys are falling behind: " + what);
}

void Standbys::query(const wire::Query& query, const std::function<void(wire::Reply)>& done) {
  const auto copy = copies_.find(parse_task(query.task()));
  if (copy == copies_.end() || !copy->second.complete_as_of)
    return done(refusal("the standby is still warming"));
  const auto& replays = copy->second.replays;
  const auto replay =
      std::ranges::find(replays, query.store(), [](const auto& each) { return each.changelog.store; });
  if (replay == replays.end()) return done(refusal("the standby's topology lacks the store"));
  wire::Reply reply = reply_with(read_shard(
      replay->changelog.shard, environment_.layout->plan->stores.at(query.store()).kind, from_wire(query)));
  reply.set_offsets_behind(copy->second.lag());
  reply.set_milliseconds_behind((now() - *copy->second.complete_as_of) / 1ms);
  done(std::move(reply));
}

}  // namespace millrace::detail
