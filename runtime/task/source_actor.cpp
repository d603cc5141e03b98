#include "millrace/runtime/task/source_actor.hpp"

#include <algorithm>

#include "millrace/runtime/task/committer.hpp"
#include "millrace/runtime/task/end_finder.hpp"
#include "millrace/runtime/task/input_truncation.hpp"
#include "millrace/runtime/task/task_actors.hpp"

namespace millrace::detail {
namespace {

constexpr std::size_t most_ticks_in_flight = 4;
// Timers run on the steady clock, so a long wait looks at the wall clock again now and then.
constexpr Timestamp longest_sleep_ms = 60'000;

}  // namespace

SourceActor::SourceActor(Services services, TaskStart start)
    : services_(std::move(services)),
      start_(std::move(start)),
      ticks_(services_.environment.tuning.tick_records),
      epoch_policy_(services_.load, services_.environment.commit_sizer,
                    services_.environment.tuning.memory.open_epochs(),
                    services_.environment.schedulers.work->is_manual()) {}

SourceActor::~SourceActor() {
  if (ticks_.in_flight() > 0) --services_.load->busy_tasks;
}

void SourceActor::on_start() {
  started_at_ = scheduler().wall_time();
  const auto me = self(this);
  auto link = link_task(services_, start_);
  link->tick_done = [me](std::shared_ptr<Tick> tick) {
    me.send(&SourceActor::on_tick_done, std::move(tick));
  };
  link->failed = [me](OperatorFailure failure) {
    me.send(&SourceActor::on_operator_failure, std::move(failure));
  };
  link->request_tick = [me] {
    me.send([](SourceActor& source) {
      source.wake_at_ = no_time;
      source.pump();
    });
  };
  const Layout& layout = *services_.environment.layout;
  answers_later_ = std::ranges::any_of(layout.plan->nodes, [&](const PlannedNode& node) {
    return node.answers_later && node.stage == layout.stage_of(start_.grant.task);
  });
  TaskActors actors = spawn_operators(layout, start_.grant.task, link, scheduler());
  operators_ = std::move(actors.operators);
  sources_ = std::make_unique<Runner>(std::move(actors.sources));
  sources_->open();
  feed_ = std::make_unique<Feed>(services_.environment, start_.grant.task, start_.inputs,
                                 start_.grant.suspect, *sources_, [me] { me.send(&SourceActor::pump); });
  // The first epoch commits where the task starts, so that the reset policy is never applied again.
  open_.commit_requested = true;
  send_tick(false);
}

void SourceActor::on_exception(const std::string& what) {
  if (sources_) return on_operator_failure(sources_->failure(what));
  end(TaskFailure{.what = what});
}

TaskFailure task_failure(const OperatorFailure& failure, const TaskLink& task) {
  TaskFailure report{
      .operator_name = failure.operator_name, .what = failure.what, .transient = failure.transient};
  if (const Origin& origin = failure.origin; origin.input >= 0) {
    const std::string& topic = task.input_topics.at(static_cast<std::size_t>(origin.input));
    report.record = {{topic, task.partition}, origin.offset, origin.index};
  }
  return report;
}

void SourceActor::on_operator_failure(const OperatorFailure& failure) {
  end(task_failure(failure, sources_->task()));
}

void SourceActor::query(PendingQuery query) {
  if (ended_) return query.fail("task " + start_.grant.task.text() + " has stopped");
  open_.queries.push_back(std::move(query));
  pump();
}

void SourceActor::release() {
  releasing_ = true;
  pump();
}

void SourceActor::end(std::optional<TaskFailure> failure) {
  if (std::exchange(ended_, true)) return;
  for (const auto& actor : operators_) actor.stop();
  if (sources_) sources_->meter().probe.end_invocation(*sources_);
  feed_.reset();
  publish_clock_holder();
  const std::string why = failure ? failure->text() : "task " + start_.grant.task.text() + " has stopped";
  for (const PendingQuery& query : open_.queries) query.fail(why);
  for (const ClosedEpoch& closed : closing_) {
    for (const PendingQuery& query : closed.epoch->queries) query.fail(why);
  }
  services_.committer.send(&Committer::settle, start_.grant.task,
                           [ended = start_.ended, failure = std::move(failure)] { ended(failure); });
}

void SourceActor::pump() {
  if (ended_) return;
  const RunnerProbe::Invocation invocation{*sources_};
  sources_->meter().begin(Activity::busy);
  try {
    while (!ended_ && may_send_tick() && step()) {
    }
  } catch (const LogError& error) {
    end(TaskFailure{.what = error.what(), .transient = true});
  } catch (const TruncationError& error) {
    end(make_truncation_failure(error, services_.environment.layout->application));
  }
  const bool is_held_back = !may_send_tick() || epoch_policy_.is_full();
  sources_->meter().begin(is_held_back ? Activity::blocked : Activity::idle);
  publish_clock_holder();
}

// Several ticks let one task use several threads. Once other tasks fill those, more ticks would only push
// each other out of the processor's cache.
bool SourceActor::may_send_tick() const {
  const std::size_t threads = scheduler().threads();
  const bool is_crowded = threads > 0 && services_.load->busy_tasks > threads && !answers_later_;
  return ticks_.in_flight() < (is_crowded ? 1 : most_ticks_in_flight);
}

bool SourceActor::step() {
  const std::optional<LetterOrder>& letter = start_.grant.letter;
  if (letter && feed_->is_past_suspect()) releasing_ = true;
  const bool may_read = !releasing_ && !start_.grant.paused && !epoch_policy_.is_full();
  const Feed::State state = may_read ? feed_->poll() : Feed::State::waiting;
  const Timestamp caught_up_at = feed_->get_caught_up_at();
  if (state == Feed::State::needs_ends ||
      (ends_requested_at_ < caught_up_wanted_ && is_due(caught_up_wanted_, get_steady_ms())))
    ask_for_ends();

  const bool has_caught_up = caught_up_at >= caught_up_wanted_ && caught_up_at > sent_caught_up_at_;
  const bool clock_is_due = may_read && (feed_->have_watermarks_advanced() || has_caught_up ||
                                         is_due(wake_at_, scheduler().wall_time()));
  if (state == Feed::State::ready || state == Feed::State::needs_tick || clock_is_due || should_close()) {
    send_tick(may_read);
    return true;
  }
  if (ticks_.in_flight() > 0 || !epoch_policy_.is_committed()) return false;
  if (releasing_) end(std::nullopt);
  if (state != Feed::State::at_suspect) return false;
  letter ? feed_->divert_suspect(*letter, start_.find_destination) : feed_->pass_suspect();
  return true;
}

void SourceActor::send_tick(bool with_records) {
  auto tick = std::make_shared<Tick>();
  tick->parts.resize(operators_.size() + 1);
  tick->unfinished = tick->parts.size();
  tick->wall_time = start_.grant.paused ? started_at_ : scheduler().wall_time();
  tick->steady_time = get_steady_ms();
  tick->future_limit = shifted(tick->wall_time, services_.environment.tuning.future_tolerance_ms);
  tick->caught_up_at = sent_caught_up_at_ = feed_->get_caught_up_at();
  wake_at_ = caught_up_wanted_ = end_of_time;

  const Micros started_at = scheduler().steady_time();
  sources_->begin_tick(tick);
  if (with_records) {
    // A manual clock can't time ticks.
    const std::size_t max_records =
        scheduler().is_manual() ? services_.environment.tuning.tick_records : ticks_.most_records();
    const std::size_t bytes = feed_->fill(*tick, epoch_policy_.limit_record_count(max_records));
    epoch_policy_.on_records_read(tick->records.size(), bytes, feed_->state() == Feed::State::ready,
                                  scheduler().steady_time());
  }
  if (!open_.first_read && !tick->records.empty()) open_.first_read = scheduler().steady_time();
  feed_->set_end_of(*tick);
  if (should_close()) close_epoch(*tick);
  if (ticks_.in_flight() == 0) ++services_.load->busy_tasks;
  ticks_.on_sent(tick->records.size(), started_at);
  sources_->finish_tick();
}

bool SourceActor::should_close() {
  const Micros now = scheduler().steady_time();
  const EpochPolicy::TaskConditions conditions{
      .has_backlog = feed_->state() == Feed::State::ready,
      .awaits_input = feed_->state() == Feed::State::waiting,
      .has_advanced = feed_->moved(),
      .is_commit_requested = open_.commit_requested || !open_.queries.empty(),
      .is_releasing = releasing_};
  const std::optional<Micros> close_time = epoch_policy_.find_close_time(conditions, now);
  if (close_time > now && !conditions.has_backlog) pump_after(*close_time - now);
  return close_time && *close_time <= now;
}

void SourceActor::close_epoch(Tick& tick) {
  const EpochPolicy::EpochSize size = epoch_policy_.close_epoch(feed_->state() == Feed::State::ready);
  tick.barrier = std::make_shared<Epoch>();
  closing_.push_back({tick.barrier, feed_->checkpoint(tick.wall_time), open_.first_read, size});
  tick.barrier->queries = std::exchange(open_, {}).queries;
}

void SourceActor::on_tick_done(const std::shared_ptr<Tick>& tick) {
  if (ended_) return;
  feed_->on_tick_done(*tick);
  ticks_.on_done(scheduler().steady_time(), take_call_latency());
  const bool is_last = ticks_.in_flight() == 0;
  if (is_last) --services_.load->busy_tasks;
  std::size_t buffered_bytes = 0;
  for (const Tick::Part& part : tick->parts) {
    if (closing_.empty()) {
      buffered_bytes += part.epoch_bytes;
      open_.commit_requested |= part.wants_commit;
    }
    if (is_last) {
      wake_at_ = std::min(wake_at_, part.wake_at);
      caught_up_wanted_ = std::min(caught_up_wanted_, part.caught_up_wanted);
    }
  }
  if (closing_.empty()) epoch_policy_.on_records_processed(tick->records.size(), buffered_bytes);

  if (tick->barrier) {
    submit_epoch(std::move(closing_.front()));
    closing_.pop_front();
  }
  pump();
}

Micros SourceActor::take_call_latency() const {
  Micros latency{0};
  if (!answers_later_) return latency;
  for (const std::shared_ptr<Meter>& meter : sources_->task().meters) latency += meter->take_call_latency();
  return latency;
}

void SourceActor::submit_epoch(ClosedEpoch closed) {
  const std::size_t output_bytes = count_output_bytes(*closed.epoch);
  const std::size_t change_bytes = count_change_bytes(*closed.epoch);
  epoch_policy_.on_epoch_sealed(closed.size, output_bytes, change_bytes);
  std::ranges::move(closed.checkpoint.outputs, std::back_inserter(closed.epoch->outputs));
  const auto me = self(this);
  const auto accepted = [change_bytes](SourceActor& source) {
    source.epoch_policy_.on_changes_accepted(change_bytes);
    source.pump();
  };
  services_.committer.send(&Committer::submit,
                           Commit{.task = start_.grant.task,
                                  .epoch = std::move(closed.epoch),
                                  .offsets = std::move(closed.checkpoint.offsets),
                                  .done =
                                      [me](const auto& error) {
                                        if (!error) me.send(&SourceActor::on_committed);
                                      },
                                  .changes_accepted = [me, accepted] { me.send(accepted); },
                                  .first_read = closed.first_read,
                                  .estimated_bytes = closed.size.estimated_bytes,
                                  .was_limited = closed.size.was_limited,
                                  .is_abandoned = start_.is_abandoned});
}

void SourceActor::on_committed() {
  epoch_policy_.on_epoch_committed();
  if (!std::exchange(has_committed_, true) && !ended_) start_.running();
  pump();
}

void SourceActor::ask_for_ends() {
  if (std::exchange(awaits_ends_, true)) return;
  const auto found = [requested_at = get_steady_ms()](SourceActor& source, const std::vector<Offset>& ends) {
    if (source.ended_) return;
    source.awaits_ends_ = false;
    source.ends_requested_at_ = requested_at;
    source.feed_->set_ends(ends, requested_at);
    source.pump();
  };
  services_.end_finder.send(
      &EndFinder::find, feed_->watched(),
      [me = self(this), found](std::vector<Offset> ends) { me.send(found, std::move(ends)); });
}

Timestamp SourceActor::get_steady_ms() const {
  return scheduler().steady_time() / std::chrono::milliseconds{1};
}

// Both times are in milliseconds on one clock. If `due` has not come, the actor is woken when it has.
bool SourceActor::is_due(Timestamp due, Timestamp now) {
  if (due == end_of_time) return false;
  if (due > now) pump_after(std::chrono::milliseconds{std::min(due - now, longest_sleep_ms)});
  return due <= now;
}

void SourceActor::pump_after(Micros delay) {
  const Micros due = scheduler().steady_time() + delay;
  if (next_pump_ && *next_pump_ <= due) return;
  next_pump_ = due;
  self(this).send_after(delay, [due](SourceActor& source) {
    if (source.next_pump_ == due) source.next_pump_.reset();
    source.pump();
  });
}

void SourceActor::publish_clock_holder() {
  std::optional<TaskId> holder = feed_ ? feed_->clock_holder() : std::nullopt;
  if (holder == clock_holder_) return;
  clock_holder_ = std::move(holder);
  services_.environment.board->with([&](TaskFacts& facts) {
    facts.clock_held_by.erase(start_.grant.task);
    if (clock_holder_) facts.clock_held_by[start_.grant.task] = *clock_holder_;
  });
}

}  // namespace millrace::detail
